package dev.lockstep.store.tree;

/**
 * A writer's authority.
 *
 * @param guard a node that exists for exactly as long as the authority does
 * @param counter a node that only this writer writes, once in each transaction; it may be the guard itself
 */
public record Fence(String guard, String counter) {}
