package dev.lockstep.spec;

import dev.lockstep.spec.InvalidJobFileException.Problem;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;
import org.yaml.snakeyaml.error.Mark;

/** Collects what is wrong with one file, so that the user hears all of it at once. */
final class Problems {
    private static final int MOST = 1_000;

    private final String file;

    /** A set, because a mistake under an anchor or in {@code defaults} is met at every use. */
    private final Set<Problem> found = new LinkedHashSet<>();

    private int reports;

    Problems(String file) {
        this.file = file;
    }

    void add(Mark at, String message) {
        if (++reports > MOST) {
            throw fatal(at, "too many problems; fix the others first");
        }
        found.add(new Problem(file, at.getLine() + 1, at.getColumn() + 1, message));
    }

    /** Adds a problem after which nothing more can be read, and gives the exception to throw. */
    InvalidJobFileException fatal(Mark at, String message) {
        return fatal(at.getLine() + 1, at.getColumn() + 1, message);
    }

    InvalidJobFileException fatal(int line, int column, String message) {
        found.add(new Problem(file, line, column, message));
        return exception();
    }

    void throwIfAny() {
        if (!found.isEmpty()) {
            throw exception();
        }
    }

    private InvalidJobFileException exception() {
        return new InvalidJobFileException(found.stream()
                .sorted(Comparator.comparingInt(Problem::line).thenComparingInt(Problem::column))
                .toList());
    }
}
