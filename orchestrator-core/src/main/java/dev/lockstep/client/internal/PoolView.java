package dev.lockstep.client.internal;

/** A pool, and how many of its places tasks hold. That is more than its size for a while after it has been lowered. */
public record PoolView(String name, int size, int running) {}
