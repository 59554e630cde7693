package dev.lockstep.store.tree;

import dev.lockstep.value.Bytes;

/**
 * A znode as it was read.
 *
 * @param version zero when created, and one more with every write
 * @param created rises with each transaction that creates nodes, and so orders them
 */
public record Node(Bytes data, int version, long created) {}
