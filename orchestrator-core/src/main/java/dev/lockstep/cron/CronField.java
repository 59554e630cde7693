package dev.lockstep.cron;

import dev.lockstep.value.RefusedException;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The six fields of a cron line, and the values, ranges and steps that all of them take. Text is in lower case. */
enum CronField {
    SECOND(0, 59, ""),
    MINUTE(0, 59, ""),
    HOUR(0, 23, ""),
    DAY(1, 31, ""),
    MONTH(1, 12, "january february march april may june july august september october november december"),
    /** Sunday is both 0 and 7. */
    WEEKDAY(0, 7, "monday tuesday wednesday thursday friday saturday sunday");

    private static final Pattern TERM = Pattern.compile("(?:\\*|(\\w+)(?:-(\\w+))?|(?=/))(?:/0*(\\d{1,9}))?");
    private static final int MIN_NAME_LENGTH = 3;

    private final int lowest;
    private final int highest;
    private final String names;

    CronField(int lowest, int highest, String names) {
        this.lowest = lowest;
        this.highest = highest;
        this.names = names;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** How many different values it has. */
    int cycle() {
        return this == WEEKDAY ? 7 : highest - lowest + 1;
    }

    /** The values that a list of terms names. Sunday is given as 0. */
    BitSet values(String list) {
        BitSet values = new BitSet();
        for (String term : list.split(",", -1)) {
            addTerm(term, values);
        }
        return values;
    }

    private void addTerm(String text, BitSet values) {
        Matcher term = TERM.matcher(text);
        if (!term.matches()) {
            throw new RefusedException(
                    "the " + label() + " '" + text + "' is not a value, a range such as 1-5, or a step such as */2");
        }
        boolean stepped = term.group(3) != null;
        int step = stepped ? Integer.parseInt(term.group(3)) : 1;
        if (step == 0) {
            throw new RefusedException("the " + label() + " '" + text + "' has a step of 0");
        }
        int first = term.group(1) == null ? lowest : value(term.group(1));
        int last = term.group(1) == null || stepped ? highest : first;
        if (term.group(2) != null) {
            last = this == DAY && term.group(2).equals("l") ? highest : value(term.group(2));
        }
        // Sunday starts the week when a step counts from it, and when its name starts a range.
        if (this == WEEKDAY && first == 7 && (term.group(2) == null ? stepped : text.startsWith("sun"))) {
            first = 0;
        }
        addRange(first, last, step, values);
    }

    /** A range that ends before it starts wraps round. */
    private void addRange(int first, int last, int step, BitSet values) {
        int end = last < first ? last + cycle() : last;
        for (int value = first; value <= end; value += step) {
            values.set(lowest + (value - lowest) % cycle());
        }
    }

    /** A number, or a name of which at least the first three letters are written. */
    int value(String word) {
        if (word.matches("0*\\d{1,2}") && Integer.parseInt(word) >= lowest && Integer.parseInt(word) <= highest) {
            return Integer.parseInt(word);
        }
        List<String> known = List.of(names.split(" "));
        for (int at = 0; at < known.size(); at++) {
            if (word.length() >= MIN_NAME_LENGTH && known.get(at).startsWith(word)) {
                return at + 1;
            }
        }
        throw new RefusedException("the " + label() + " '" + word + "' is not a number from " + lowest + " to "
                + highest + (names.isEmpty() ? "" : " or an English name"));
    }
}
