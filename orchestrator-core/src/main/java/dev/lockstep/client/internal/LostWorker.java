package dev.lockstep.client.internal;

/** A worker that an operator has declared lost, and how many tasks were waiting for it. */
public record LostWorker(String name, int tasks) {}
