package dev.lockstep.value;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Options of the form {@code KEY=VALUE}. */
public final class Assignments {
    private static final char UNDECODABLE = '\uFFFD';

    private Assignments() {}

    /** Splits each at its first equals sign. A later value for a key replaces an earlier one. */
    public static Map<String, String> parse(String option, List<String> assignments) {
        Map<String, String> values = new LinkedHashMap<>();
        for (String assignment : assignments) {
            int equals = assignment.indexOf('=');
            if (equals < 1) {
                throw new RefusedException(option + " takes KEY=VALUE, not '" + Text.abbreviate(assignment, 80) + "'");
            }
            String key = assignment.substring(0, equals);
            if (assignment.indexOf(UNDECODABLE) >= 0) {
                throw new RefusedException("the value of " + option + " " + key + " is not valid UTF-8");
            }
            values.put(key, assignment.substring(equals + 1));
        }
        return values;
    }
}
