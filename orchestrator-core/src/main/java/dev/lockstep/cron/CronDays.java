package dev.lockstep.cron;

import dev.lockstep.value.RefusedException;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses the day and weekday fields, including {@code L}, {@code W} and {@code #}, into a predicate on dates. */
final class CronDays {
    private static final Pattern FROM_THE_END = Pattern.compile("l(?:-(\\d{1,2}))?(w?)");
    private static final Pattern WORKDAY = Pattern.compile("(\\d+)w|w(\\d+)");
    private static final Pattern LAST_WEEKDAY = Pattern.compile("(.+?)#?l|l(.+)");
    private static final Pattern NTH_WEEKDAY = Pattern.compile("(.+)#(.*)");
    private static final int WEEK = 7;

    private CronDays() {}

    /** If both fields restrict the date, either may match. */
    static Predicate<LocalDate> of(String day, String weekday) {
        if (isAny(day)) {
            return isAny(weekday) ? date -> true : anyTerm(weekday, CronDays::weekday);
        }
        Predicate<LocalDate> days = anyTerm(day, CronDays::day);
        return isAny(weekday) ? days : days.or(anyTerm(weekday, CronDays::weekday));
    }

    static boolean isAny(String field) {
        return field.equals("*") || field.equals("*/1") || field.equals("?");
    }

    private static Predicate<LocalDate> anyTerm(String list, Function<String, Predicate<LocalDate>> reader) {
        List<Predicate<LocalDate>> terms =
                Stream.of(list.split(",", -1)).map(reader).toList();
        return date -> terms.stream().anyMatch(term -> term.test(date));
    }

    private static Predicate<LocalDate> day(String term) {
        Matcher fromEnd = FROM_THE_END.matcher(term);
        if (fromEnd.matches()) {
            int back = fromEnd.group(1) == null ? 0 : Integer.parseInt(fromEnd.group(1));
            ToIntFunction<LocalDate> day = date -> date.lengthOfMonth() - back;
            return fromEnd.group(2).isEmpty()
                    ? date -> date.getDayOfMonth() == day.applyAsInt(date)
                    : date -> isWorkdayNearest(day.applyAsInt(date), date);
        }
        Matcher workday = WORKDAY.matcher(term);
        if (workday.matches()) {
            int day = CronField.DAY.value(workday.group(workday.group(1) == null ? 2 : 1));
            return date -> isWorkdayNearest(day, date);
        }
        BitSet days = CronField.DAY.values(term);
        return date -> days.get(date.getDayOfMonth());
    }

    /** The nearest Monday to Friday is looked for within the month. A month that lacks the day has none. */
    private static boolean isWorkdayNearest(int day, LocalDate date) {
        if (day < 1 || day > date.lengthOfMonth()) {
            return false;
        }
        DayOfWeek weekday = date.withDayOfMonth(day).getDayOfWeek();
        int shift = 0;
        if (weekday == DayOfWeek.SATURDAY) {
            shift = day == 1 ? 2 : -1;
        } else if (weekday == DayOfWeek.SUNDAY) {
            shift = day == date.lengthOfMonth() ? -2 : 1;
        }
        return date.getDayOfMonth() == day + shift;
    }

    private static Predicate<LocalDate> weekday(String term) {
        Matcher last = LAST_WEEKDAY.matcher(term);
        if (last.matches()) {
            return onWeekdays(last.group(last.group(1) == null ? 2 : 1))
                    .and(date -> date.getDayOfMonth() + WEEK > date.lengthOfMonth());
        }
        Matcher nth = NTH_WEEKDAY.matcher(term);
        if (nth.matches()) {
            if (!nth.group(2).matches("[1-5]")) {
                throw new RefusedException("the weekday '" + term + "' needs a number from 1 to 5 after its '#'");
            }
            int week = Integer.parseInt(nth.group(2));
            return onWeekdays(nth.group(1)).and(date -> (date.getDayOfMonth() - 1) / WEEK + 1 == week);
        }
        // In Quartz, an L by itself is the last day of the week.
        return onWeekdays(term.equals("l") ? "sat" : term);
    }

    private static Predicate<LocalDate> onWeekdays(String term) {
        BitSet weekdays = CronField.WEEKDAY.values(term);
        return date -> weekdays.get(date.getDayOfWeek().getValue() % WEEK);
    }
}
