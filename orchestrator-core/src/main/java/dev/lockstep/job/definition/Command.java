package dev.lockstep.job.definition;

import java.util.List;

/** What a task runs. */
public sealed interface Command {
    /** Text for an interpreter: {@code shell} and its options, or bash if that is empty. */
    record Script(String text, List<String> shell) implements Command {}

    /** A program and its arguments, run with no shell. */
    record Direct(List<String> arguments) implements Command {}
}
