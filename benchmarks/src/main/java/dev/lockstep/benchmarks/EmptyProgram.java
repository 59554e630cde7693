package dev.lockstep.benchmarks;

/** Does nothing. Its run time is a JVM's start-up time, the baseline for short commands. */
public final class EmptyProgram {
    private EmptyProgram() {}

    public static void main(String[] arguments) {}
}
