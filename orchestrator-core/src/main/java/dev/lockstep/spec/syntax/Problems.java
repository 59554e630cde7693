package dev.lockstep.spec.syntax;

import dev.lockstep.spec.syntax.InvalidJobFileException.Problem;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.yaml.snakeyaml.error.Mark;

/** Collects the errors and warnings of one file, so that all are reported together. */
public final class Problems {
    private static final int MOST = 1_000;
    private static final int MOST_WARNINGS = 100;
    private static final int LONGEST_EXCERPT = 200;
    public static final Comparator<Problem> BY_POSITION =
            Comparator.comparingInt(Problem::line).thenComparingInt(Problem::column);

    private final String file;

    /** A set, because a mistake under an anchor or in {@code defaults} is met at every use. */
    private final Set<Problem> found = new LinkedHashSet<>();

    private final Set<Problem> warnings = new LinkedHashSet<>();

    private int reports;
    private String source = "";

    public Problems(String file) {
        this.file = file;
    }

    void add(Mark at, String message) {
        if (++reports > MOST) {
            throw fatal(at, "too many problems; fix the others first");
        }
        found.add(at(at, message));
    }

    public Problem at(Mark at, String message) {
        return new Problem(file, at.getLine() + 1, at.getColumn() + 1, message);
    }

    /** Notes a likely mistake, for which the file is not refused. */
    void warn(Mark at, String message) {
        if (warnings.size() < MOST_WARNINGS) {
            warnings.add(at(at, message));
        }
    }

    public List<Problem> warnings() {
        return List.copyOf(warnings);
    }

    /** The YAML that marks point into. */
    void setSource(String text) {
        source = text;
    }

    /** What was typed between two marks, if it is short and on one line. */
    Optional<String> excerpt(Mark start, Mark end) {
        int length = end.getIndex() - start.getIndex();
        if (start.getLine() != end.getLine() || length == 0 || length > LONGEST_EXCERPT) {
            return Optional.empty();
        }
        int from = source.offsetByCodePoints(0, start.getIndex());
        return Optional.of(source.substring(from, source.offsetByCodePoints(from, length)));
    }

    /** Adds a problem after which nothing more can be read, and gives the exception to throw. */
    public InvalidJobFileException fatal(Mark at, String message) {
        return fatal(at.getLine() + 1, at.getColumn() + 1, message);
    }

    public InvalidJobFileException fatal(int line, int column, String message) {
        found.add(new Problem(file, line, column, message));
        return exception();
    }

    public void throwIfAny() {
        if (!found.isEmpty()) {
            throw exception();
        }
    }

    private InvalidJobFileException exception() {
        return new InvalidJobFileException(found.stream().sorted(BY_POSITION).toList());
    }
}
