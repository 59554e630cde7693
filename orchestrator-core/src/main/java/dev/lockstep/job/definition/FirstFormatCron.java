package dev.lockstep.job.definition;

import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Tells which cron lines a coordinator of format 1 reads as this version does. It throws on any other line. */
public final class FirstFormatCron {
    private static final Pattern TERM = Pattern.compile("(?:\\*|(\\d+)(?:-(\\d+))?)?(?:/(\\d+))?");
    private static final Pattern STEPPED_HOUR = Pattern.compile("(?<=\\s)\\*/1(?=(\\s+\\S+){3}$)");
    private static final List<String> MONTHS = List.of("jan feb mar apr may jun jul aug sep oct nov dec".split(" "));
    private static final List<String> WEEKDAYS = List.of("mon tue wed thu fri sat sun".split(" "));

    /** By field, from the seconds to the weekday. */
    private static final List<Integer> LONGEST_STEPS = List.of(59, 59, 23, 31, 12, 7);

    private FirstFormatCron() {}

    /**
     * Rewrites an hour with a step of 1 as a plain star. The two mean the same, but only for the star does format 1
     * keep an hourly interval when clocks change.
     */
    public static String normalize(String line, ZoneId zone) {
        return zone.getRules().isFixedOffset()
                ? line
                : STEPPED_HOUR.matcher(line).replaceFirst("*");
    }

    /** Whether format 1 reads a valid line. */
    static boolean reads(String line) {
        String text = line.strip().toLowerCase(Locale.ROOT);
        if (text.startsWith("@")) {
            return true;
        }
        String numbers = numbered(numbered(text.replace("sun-", "0-"), MONTHS), WEEKDAYS);
        List<String> fields = List.of(numbers.split("\\s+"));
        int absent = LONGEST_STEPS.size() - fields.size();
        return IntStream.range(0, fields.size())
                .allMatch(
                        at -> Stream.of(fields.get(at).split(",", -1)).allMatch(term -> readsTerm(term, at + absent)));
    }

    private static String numbered(String text, List<String> names) {
        String numbers = text;
        for (String name : names) {
            numbers = numbers.replace(name, String.valueOf(names.indexOf(name) + 1));
        }
        return numbers;
    }

    private static boolean readsTerm(String text, int field) {
        Matcher term = TERM.matcher(text);
        if (!term.matches()) {
            return false;
        }
        boolean ranged = term.group(2) != null;
        if (ranged && Integer.parseInt(term.group(1)) > Integer.parseInt(term.group(2))) {
            return false;
        }
        // After a range of weekdays, format 1 takes a step of 7 for Sunday, and so for 0.
        int longest = LONGEST_STEPS.get(field) - (ranged && field == LONGEST_STEPS.size() - 1 ? 1 : 0);
        return term.group(3) == null || Integer.parseInt(term.group(3)) <= longest;
    }
}
