package dev.lockstep.cron;

import dev.lockstep.value.RefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds where a valid line may not mean what its writer thinks, because crontab, Quartz and croniter disagree. */
final class CronDialects {
    private static final Pattern RANGE = Pattern.compile("(\\d+|[a-z]{3})-(\\d+|[a-z]{3})(/\\d+)?");
    private static final Pattern STEP = Pattern.compile("/0*(\\d+)");

    /** A number that stands for a weekday, unlike one after '/' or '#'. Quartz has no weekday 0. */
    private static final Pattern WEEKDAY_NUMBER = Pattern.compile("(?<![/#\\d])0?([1-7])");

    private static final Pattern WEEKDAY_ZERO = Pattern.compile("(?<![/#\\d])0+(?!\\d)");
    private static final List<String> WEEKDAYS =
            List.of("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday");

    private CronDialects() {}

    static List<String> warnings(CronLine line) {
        List<String> warnings = new ArrayList<>();
        secondsLast(line).ifPresent(warnings::add);
        dayOrWeekday(line).ifPresent(warnings::add);
        weekdayNumber(line).ifPresent(warnings::add);
        for (String term : line.field(CronField.WEEKDAY).split(",", -1)) {
            endOfWeek(term).ifPresent(warnings::add);
        }
        for (CronField field : CronField.values()) {
            longStep(field, line.field(field)).ifPresent(warnings::add);
            for (String term : line.field(field).split(",", -1)) {
                ambiguousRange(field, term).ifPresent(warnings::add);
            }
        }
        return warnings;
    }

    /**
     * Warns of six fields that would also be valid with the seconds last. Not if the last is '*', since hardly anyone
     * means every second.
     */
    private static Optional<String> secondsLast(CronLine line) {
        String last = line.field(CronField.WEEKDAY);
        if (!line.hasSeconds() || last.equals("*") || line.field(CronField.DAY).equals("?")) {
            return Optional.empty();
        }
        String firstFive =
                Stream.of(CronField.values()).limit(5).map(line::field).collect(Collectors.joining(" "));
        return isValid(last + " " + firstFive)
                ? Optional.of("of six fields the first is the seconds here, and in croniter the last; if '" + last
                        + "' is the seconds, write '" + last + " " + firstFive + "'")
                : Optional.empty();
    }

    private static boolean isValid(String line) {
        try {
            return new CronLine(line).hasSeconds();
        } catch (RefusedException e) {
            return false;
        }
    }

    private static Optional<String> dayOrWeekday(CronLine line) {
        String day = line.field(CronField.DAY);
        String weekday = line.field(CronField.WEEKDAY);
        if (CronDays.isAny(day) || CronDays.isAny(weekday)) {
            return Optional.empty();
        }
        String elsewhere = day.startsWith("*") || weekday.startsWith("*")
                ? "crontab needs both to match when one starts with '*'"
                : "Quartz refuses this, and Spring needs both to match";
        return Optional.of(
                "it runs when either the day '" + day + "' or the weekday '" + weekday + "' matches; " + elsewhere);
    }

    /**
     * Warns that Quartz numbers weekdays differently, but only for a line that crontab would refuse, and so may come
     * from Quartz.
     */
    private static Optional<String> weekdayNumber(CronLine line) {
        String weekday = line.field(CronField.WEEKDAY);
        boolean quartz = line.hasSeconds() || line.field(CronField.DAY).equals("?") || weekday.matches(".*[l#].*");
        Matcher number = WEEKDAY_NUMBER.matcher(weekday);
        if (!quartz || !number.find() || WEEKDAY_ZERO.matcher(weekday).find()) {
            return Optional.empty();
        }
        int day = Integer.parseInt(number.group(1));
        return Optional.of("the weekday " + day + " is " + WEEKDAYS.get(day % WEEKDAYS.size())
                + " here and in crontab, but " + WEEKDAYS.get(day - 1) + " in Quartz; write the day's name");
    }

    private static Optional<String> endOfWeek(String term) {
        if (term.equals("l")) {
            return Optional.of("the weekday 'L' alone is every Saturday, as in Quartz; a month's last Friday is FRIL");
        }
        if (term.matches("sun\\w*-sun\\w*")) {
            return Optional.of("'" + term + "' is the whole week here, but only Sunday in crontab");
        }
        if (term.matches("\\w+/\\d+")) {
            int first = CronField.WEEKDAY.value(term.substring(0, term.indexOf('/'))) % WEEKDAYS.size();
            if (first != 0 && CronField.WEEKDAY.values(term).get(0)) {
                return Optional.of("'" + term + "' counts on to Sunday here, but stops at Saturday in Quartz and"
                        + " croniter; list the days");
            }
        }
        return Optional.empty();
    }

    private static Optional<String> ambiguousRange(CronField field, String term) {
        Matcher range = RANGE.matcher(term);
        if (!range.matches()) {
            return Optional.empty();
        }
        int first = field.value(range.group(1));
        int last = field.value(range.group(2));
        if (first == last && field.values(term).cardinality() == 1) {
            return Optional.of("'" + term + "' is one " + field.label() + " here, but every one in croniter");
        }
        return first > last && range.group(3) != null && !term.startsWith("sun")
                ? Optional.of("'" + term + "' keeps its step where it wraps, as in Quartz; croniter may not")
                : Optional.empty();
    }

    private static Optional<String> longStep(CronField field, String text) {
        return STEP.matcher(text)
                .results()
                .map(step -> Integer.parseInt(step.group(1)))
                .filter(step -> step > field.cycle())
                .findFirst()
                .map(step -> "a step starts again with its field, so the " + field.label() + " '" + text
                        + "' matches once in " + field.cycle() + ", not once in " + step);
    }
}
