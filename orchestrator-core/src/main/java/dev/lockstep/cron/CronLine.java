package dev.lockstep.cron;

import dev.lockstep.value.RefusedException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The wall-clock times that a cron line names. It knows nothing of time zones. */
final class CronLine {
    private static final Map<String, String> ALIASES = Map.of(
            "@hourly", "0 * * * *",
            "@daily", "0 0 * * *",
            "@midnight", "0 0 * * *",
            "@weekly", "0 0 * * 0",
            "@monthly", "0 0 1 * *",
            "@yearly", "0 0 1 1 *",
            "@annually", "0 0 1 1 *");
    private static final int MAX_LENGTH = 1_000;

    /** The rarest date that a line can name, such as February's fifth Monday, comes back within 40 years. */
    private static final int MAX_SEARCH_YEARS = 41;

    private final List<String> fields;
    private final BitSet seconds;
    private final BitSet minutes;
    private final BitSet hours;
    private final BitSet months;
    private final Predicate<LocalDate> days;

    /** Throws {@link RefusedException} with what is wrong. */
    CronLine(String line) {
        String text = line.strip().toLowerCase(Locale.ROOT);
        fields = List.of(ALIASES.getOrDefault(text, text).split("\\s+"));
        if (fields.size() == 7 || (fields.size() == 6 && fields.get(5).matches("2\\d{3}\\b.*"))) {
            throw new RefusedException("write 'minute hour day month weekday', with at most the seconds in front;"
                    + " leave out a year or a command");
        }
        if (fields.size() < 5 || fields.size() > 6 || text.length() > MAX_LENGTH) {
            throw new RefusedException("write 'minute hour day month weekday', or a name such as @daily");
        }
        if (hasSeconds()
                && (field(CronField.HOUR).equals("?") || field(CronField.MONTH).equals("?"))) {
            throw new RefusedException("of six fields the first is the seconds; if the last is a year, leave it out");
        }
        seconds = values(CronField.SECOND);
        minutes = values(CronField.MINUTE);
        hours = values(CronField.HOUR);
        months = values(CronField.MONTH);
        days = CronDays.of(field(CronField.DAY), field(CronField.WEEKDAY));
    }

    private BitSet values(CronField field) {
        return field.values(field(field));
    }

    boolean hasSeconds() {
        return fields.size() == CronField.values().length;
    }

    /** The text of a field, in lower case. */
    @SuppressWarnings("EnumOrdinal")
    String field(CronField field) {
        int at = field.ordinal() - (hasSeconds() ? 0 : 1);
        return at < 0 ? "0" : fields.get(at);
    }

    boolean isEveryHour() {
        return CronDays.isAny(field(CronField.HOUR));
    }

    /** The first time later than {@code after}, which is a whole second. */
    Optional<LocalDateTime> next(LocalDateTime after) {
        LocalDateTime start = after.plusSeconds(1);
        LocalDate end = start.toLocalDate().plusYears(MAX_SEARCH_YEARS);
        LocalTime from = start.toLocalTime();
        for (LocalDate date = start.toLocalDate(); date.isBefore(end); date = date.plusDays(1)) {
            if (months.get(date.getMonthValue()) && days.test(date)) {
                Optional<LocalTime> time = firstFrom(from);
                if (time.isPresent()) {
                    return time.map(date::atTime);
                }
            }
            from = LocalTime.MIDNIGHT;
        }
        return Optional.empty();
    }

    private Optional<LocalTime> firstFrom(LocalTime from) {
        for (int hour = hours.nextSetBit(from.getHour()); hour >= 0; hour = hours.nextSetBit(hour + 1)) {
            boolean sameHour = hour == from.getHour();
            int minute = minutes.nextSetBit(sameHour ? from.getMinute() : 0);
            for (; minute >= 0; minute = minutes.nextSetBit(minute + 1)) {
                int second = seconds.nextSetBit(sameHour && minute == from.getMinute() ? from.getSecond() : 0);
                if (second >= 0) {
                    return Optional.of(LocalTime.of(hour, minute, second));
                }
            }
        }
        return Optional.empty();
    }
}
