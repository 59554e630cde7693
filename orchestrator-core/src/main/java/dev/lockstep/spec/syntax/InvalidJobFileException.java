package dev.lockstep.spec.syntax;

import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.stream.Collectors;

/** A job file is wrong. The message has every problem, one {@code file:line:column: what} a line. */
public final class InvalidJobFileException extends RefusedException {
    private static final long serialVersionUID = 1;

    private final transient List<Problem> problems;

    /** One mistake. Lines and columns count from 1. */
    public record Problem(String file, int line, int column, String message) {
        @Override
        public String toString() {
            return Text.printable(file + ":" + line + ":" + column + ": " + message);
        }
    }

    InvalidJobFileException(List<Problem> problems) {
        super(problems.stream().map(Problem::toString).collect(Collectors.joining("\n")));
        this.problems = List.copyOf(problems);
    }

    /** In the order of the file. */
    public List<Problem> problems() {
        return problems;
    }
}
