package dev.lockstep.cron;

import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A cron expression in a time zone.
 *
 * <p>When clocks change, a time that is skipped fires once, right after the gap, and a time that is repeated fires only
 * the first time. An expression whose hour is {@code *} names no time of day, so it follows elapsed time instead,
 * through both changes. These rules are applied here because cron-utils, Quartz and Spring all lose a skipped time.
 */
public final class Cron {
    private static final DateTimeFormatter SLOT = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ssXXX", Locale.ROOT);

    private final CronLine line;
    private final ZoneId zone;

    private Cron(CronLine line, ZoneId zone) {
        this.line = line;
        this.zone = zone;
    }

    /** Throws {@link RefusedException} if the zone is unknown, or the expression is wrong or never fires. */
    public static Cron of(ScheduleSpec schedule) {
        CronLine line;
        try {
            line = new CronLine(schedule.cron());
        } catch (RefusedException e) {
            throw refuse(schedule, "is not cron: " + e.getMessage());
        }
        if (line.next(LocalDate.EPOCH.atStartOfDay()).isEmpty()) {
            throw refuse(schedule, "never fires");
        }
        try {
            return new Cron(line, ZoneId.of(schedule.timezone()));
        } catch (DateTimeException e) {
            throw new RefusedException("unknown time zone '" + Text.printable(schedule.timezone()) + "'", e);
        }
    }

    private static RefusedException refuse(ScheduleSpec schedule, String reason) {
        return new RefusedException(Text.printable("'" + Text.abbreviate(schedule.cron(), 80) + "' " + reason));
    }

    /** Warnings about parts that other cron programs read differently, or that match less often than they seem to. */
    public List<String> warnings() {
        return CronDialects.warnings(line);
    }

    /** The first slot later than {@code after}. */
    public Optional<Instant> next(Instant after) {
        Instant second = after.truncatedTo(ChronoUnit.SECONDS);
        return line.isEveryHour() ? nextByElapsedTime(second) : nextTimeOfDay(second);
    }

    private Optional<Instant> nextByElapsedTime(Instant after) {
        Optional<Instant> slot = nextAt(zone.getRules().getOffset(after), after);
        ZoneOffsetTransition change = zone.getRules().nextTransition(after);
        while (change != null && slot.isPresent() && !slot.get().isBefore(change.getInstant())) {
            slot = nextAt(change.getOffsetAfter(), change.getInstant().minusSeconds(1));
            change = zone.getRules().nextTransition(change.getInstant());
        }
        return slot;
    }

    private Optional<Instant> nextAt(ZoneOffset offset, Instant after) {
        return line.next(LocalDateTime.ofInstant(after, offset)).map(time -> time.toInstant(offset));
    }

    private Optional<Instant> nextTimeOfDay(Instant after) {
        ZonedDateTime now = after.atZone(zone);
        ZoneOffsetTransition overlap = zone.getRules().getTransition(now.toLocalDateTime());
        boolean repeating = overlap != null && now.getOffset().equals(overlap.getOffsetAfter());
        LocalDateTime seen = repeating ? overlap.getDateTimeBefore().minusSeconds(1) : now.toLocalDateTime();
        return line.next(seen).map(time -> {
            ZoneOffsetTransition change = zone.getRules().getTransition(time);
            return change != null && change.isGap()
                    ? change.getInstant()
                    : time.atZone(zone).toInstant();
        });
    }

    /**
     * The last slot later than {@code after} and no later than {@code upTo}. It uses binary search, so a long interval
     * is cheap.
     */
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
        return format(slot, zone);
    }

    public static String format(Instant slot, ZoneId zone) {
        return SLOT.format(slot.atZone(zone));
    }
}
