package dev.lockstep.store.tree;

/**
 * The nodes that each transaction of a {@link FencedWriter} checks, so that a coordinator or worker that has lost its
 * role can no longer write.
 *
 * @param guard a node that exists for exactly as long as the writer has its role
 * @param counter a node that only this writer writes, once in each transaction; it may be the guard itself
 */
public record Fence(String guard, String counter) {}
