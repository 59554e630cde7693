package dev.lockstep.benchmarks;

/** The least that a JVM can be started for. */
public final class EmptyProgram {
    private EmptyProgram() {}

    public static void main(String[] arguments) {}
}
