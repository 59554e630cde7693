package dev.lockstep.cron;

import com.cronutils.model.definition.CronDefinition;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import dev.lockstep.job.RefusedException;
import dev.lockstep.job.ScheduleSpec;
import dev.lockstep.job.Text;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * A cron expression in a time zone.
 *
 * <p>When clocks change, a time that is skipped fires once, right after the gap, and a time that is repeated fires
 * only the first time. An expression whose hour is {@code *} names no time of day, so it keeps its pace instead. The
 * library sees only wall-clock times, because it treats these days differently.
 */
public final class Cron {
    private static final Map<String, String> NAMES = Map.of(
            "@hourly", "0 * * * *",
            "@daily", "0 0 * * *",
            "@midnight", "0 0 * * *",
            "@weekly", "0 0 * * 0",
            "@monthly", "0 0 1 * *",
            "@yearly", "0 0 1 1 *",
            "@annually", "0 0 1 1 *");
    private static final int LONGEST_TEXT = 1_000;
    private static final int HOUR_FIELD = 2;
    private static final DateTimeFormatter SLOT = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ssXXX", Locale.ROOT);
    private static final CronDefinition SIX_FIELDS = CronDefinitionBuilder.defineCron()
            .withSeconds()
            .withValidRange(0, 59)
            .withStrictRange()
            .and()
            .withMinutes()
            .withValidRange(0, 59)
            .withStrictRange()
            .and()
            .withHours()
            .withValidRange(0, 23)
            .withStrictRange()
            .and()
            .withDayOfMonth()
            .withValidRange(1, 31)
            .withStrictRange()
            .and()
            .withMonth()
            .withValidRange(1, 12)
            .withStrictRange()
            .and()
            .withDayOfWeek()
            .withValidRange(0, 7)
            .withMondayDoWValue(1)
            .withIntMapping(7, 0)
            .withStrictRange()
            .and()
            .instance();

    private final ExecutionTime times;
    private final ZoneId zone;
    private final boolean everyHour;

    private Cron(ExecutionTime times, ZoneId zone, boolean everyHour) {
        this.times = times;
        this.zone = zone;
        this.everyHour = everyHour;
    }

    /** Throws {@link RefusedException} if the zone is unknown, or the expression is wrong or never fires. */
    public static Cron of(ScheduleSpec schedule) {
        String text = schedule.cron().strip().toLowerCase(Locale.ROOT);
        List<String> fields =
                new ArrayList<>(List.of(NAMES.getOrDefault(text, text).split("\\s+")));
        if (fields.size() == 5) {
            fields.add(0, "0");
        }
        // The library takes "sun" for 7, which cannot start a range.
        String expression = String.join(" ", fields).replace("sun-", "0-");
        if (fields.size() != 6 || text.length() > LONGEST_TEXT || !expression.matches("[a-z0-9*/, -]+")) {
            throw refuse(schedule, "is not cron: write 'minute hour day month weekday', or a name such as @daily");
        }
        try {
            ExecutionTime times = ExecutionTime.forCron(new CronParser(SIX_FIELDS).parse(expression));
            Cron cron = new Cron(
                    times,
                    ZoneId.of(schedule.timezone()),
                    fields.get(HOUR_FIELD).equals("*"));
            if (cron.next(Instant.EPOCH).isEmpty()) {
                throw refuse(schedule, "never fires");
            }
            return cron;
        } catch (DateTimeException e) {
            throw new RefusedException("unknown time zone '" + Text.printable(schedule.timezone()) + "'", e);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            String reason = String.valueOf(e.getMessage()).replace("Failed to parse cron expression. ", "");
            throw refuse(schedule, "is not cron: " + reason);
        }
    }

    private static RefusedException refuse(ScheduleSpec schedule, String reason) {
        return new RefusedException(Text.printable("'" + Text.abbreviate(schedule.cron(), 80) + "' " + reason));
    }

    /** The first slot later than {@code after}. */
    public Optional<Instant> next(Instant after) {
        Instant second = after.truncatedTo(ChronoUnit.SECONDS);
        return everyHour ? nextAtSteadyPace(second) : nextTimeOfDay(second);
    }

    private Optional<Instant> nextAtSteadyPace(Instant after) {
        Optional<Instant> slot = nextAt(zone.getRules().getOffset(after), after);
        ZoneOffsetTransition change = zone.getRules().nextTransition(after);
        while (change != null && slot.isPresent() && !slot.get().isBefore(change.getInstant())) {
            slot = nextAt(change.getOffsetAfter(), change.getInstant().minusSeconds(1));
            change = zone.getRules().nextTransition(change.getInstant());
        }
        return slot;
    }

    private Optional<Instant> nextAt(ZoneOffset offset, Instant after) {
        return nextOnTheWall(LocalDateTime.ofInstant(after, offset)).map(time -> time.toInstant(offset));
    }

    private Optional<Instant> nextTimeOfDay(Instant after) {
        ZonedDateTime now = after.atZone(zone);
        ZoneOffsetTransition overlap = zone.getRules().getTransition(now.toLocalDateTime());
        boolean repeating = overlap != null && now.getOffset().equals(overlap.getOffsetAfter());
        LocalDateTime seen = repeating ? overlap.getDateTimeBefore().minusSeconds(1) : now.toLocalDateTime();
        return nextOnTheWall(seen).map(time -> {
            ZoneOffsetTransition change = zone.getRules().getTransition(time);
            return change != null && change.isGap()
                    ? change.getInstant()
                    : time.atZone(zone).toInstant();
        });
    }

    private Optional<LocalDateTime> nextOnTheWall(LocalDateTime after) {
        return times.nextExecution(after.atZone(ZoneOffset.UTC)).map(ZonedDateTime::toLocalDateTime);
    }

    /** The last slot later than {@code after} and no later than {@code upTo}. It bisects, so years cost little. */
    public Optional<Instant> latest(Instant after, Instant upTo) {
        Optional<Instant> found = Optional.empty();
        long low = after.getEpochSecond();
        long high = upTo.getEpochSecond();
        for (long probe = low; low < high; probe = low + (high - low) / 2) {
            Optional<Instant> slot = next(Instant.ofEpochSecond(probe)).filter(time -> !time.isAfter(upTo));
            if (slot.isPresent()) {
                found = slot;
                low = slot.get().getEpochSecond();
            } else {
                high = probe;
            }
        }
        return found;
    }

    /** ISO 8601, with seconds and the offset that the zone has at that time. */
    public String format(Instant slot) {
        return SLOT.format(slot.atZone(zone));
    }
}
