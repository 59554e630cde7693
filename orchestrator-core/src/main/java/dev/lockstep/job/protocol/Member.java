package dev.lockstep.job.protocol;

import java.util.List;

/** A worker inside a phase's barrier, and what it runs there. */
public record Member(String worker, String registration, long enteredAt, List<RunningTask> running) {}
