package dev.lockstep.spec;

import dev.lockstep.spec.syntax.Durations;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.InvalidArgumentException;
import dev.lockstep.value.RefusedException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;

/** A time as users type it in options: an instant, or a whole day. Both ends are included. */
public record TimeSpan(Instant first, Instant last) {
    private static final DateTimeFormatter ISO = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendLiteral('T')
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .optionalStart()
            .appendOffsetId()
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    /** Reads an ISO time, a date, or a duration ago such as {@code 2h}. What has no offset is in {@code zone}. */
    public static TimeSpan parse(String option, String text, ZoneId zone, Instant now) {
        try {
            if (text.matches("[0-9][0-9. ]*[a-z][0-9a-z. ]*")) {
                return at(now.minus(Durations.parse(text.replaceFirst(" ago$", ""))));
            }
            TemporalAccessor time = ISO.parseBest(
                    text.strip().replace(' ', 'T'), OffsetDateTime::from, LocalDateTime::from, LocalDate::from);
            if (time instanceof LocalDate day && day.getYear() < 10_000 && day.getYear() >= 0) {
                return new TimeSpan(
                        day.atStartOfDay(zone).toInstant(),
                        day.plusDays(1).atStartOfDay(zone).toInstant().minusMillis(1));
            }
            return at(Instant.ofEpochMilli(
                    (time instanceof LocalDateTime local ? local.atZone(zone).toInstant() : Instant.from(time))
                            .toEpochMilli()));
        } catch (DateTimeException | ArithmeticException | RefusedException e) {
            throw new InvalidArgumentException(
                    option + " takes a date, a time or a duration ago, as in 2027-01-31, 2027-01-31T09:30 or 2h, not "
                            + Wording.quote(text),
                    e);
        }
    }

    private static TimeSpan at(Instant time) {
        return new TimeSpan(time, time);
    }
}
