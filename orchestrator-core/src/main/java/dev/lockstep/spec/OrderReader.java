package dev.lockstep.spec;

import dev.lockstep.job.definition.Condition;
import dev.lockstep.job.definition.Needs;
import dev.lockstep.spec.syntax.Section;
import dev.lockstep.spec.syntax.Value;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads {@code needs} and {@code if}. {@link References} checks the names in them. */
final class OrderReader {
    static final String CONDITION_FORMS =
            "write 'if: PHASE' to run if its output is not blank, or 'if: {PHASE: TEXT}' to run if it has that line";

    private OrderReader() {}

    /** The {@code needs} of a phase or a loop, or null if the key is absent. */
    static @Nullable Needs needs(Section entry) {
        Value needs = entry.own("needs");
        return needs.isPresent()
                ? new Needs(needs.oneOrList().stream()
                        .flatMap(name -> name.anyText().stream())
                        .distinct()
                        .toList())
                : null;
    }

    static Optional<String> followed(Value follows) {
        return follows.isList()
                ? follows.refuse("takes one phase, with no brackets; name any others that must end first in 'needs'")
                : follows.text();
    }

    static Optional<Condition> condition(Section phase) {
        Value value = phase.own("if");
        if (value.isList() || (value.isMap() && value.entries().size() != 1)) {
            return value.refuse("takes one phase; " + CONDITION_FORMS);
        }
        if (!value.isMap()) {
            return value.text().map(name -> new Condition(name, null));
        }
        Map.Entry<String, Value> only = value.entries().entrySet().iterator().next();
        return Optional.of(
                new Condition(only.getKey(), line(only.getValue().named("if")).orElse(null)));
    }

    /** Where a valid {@code if} names its phase. */
    static Value decidingPhase(Value condition) {
        if (!condition.isMap()) {
            return condition;
        }
        Value line = condition.entries().values().iterator().next();
        return new Value(condition.key(), line.keyNode(), line.keyNode(), condition.problems());
    }

    private static Optional<String> line(Value value) {
        if (value.isList()) {
            return value.refuse("compares with one line, not a list; put text in quotes if it starts with a bracket");
        }
        return value.anyText().flatMap(text -> {
            if (text.chars().anyMatch(c -> c == '\n' || c == '\r')) {
                return value.refuse("compares with one line, so its text cannot hold a line break");
            }
            return text.isBlank()
                    ? value.refuse("cannot look for a blank line; " + CONDITION_FORMS)
                    : Optional.of(text);
        });
    }
}
