package dev.lockstep.store.tree;

import dev.lockstep.value.Bytes;

/**
 * A znode as it was read.
 *
 * @param version zero when created, and one more with every write
 * @param created the id of the transaction that created it, which orders nodes by age
 */
public record Node(Bytes data, int version, long created) {}
