package dev.lockstep.cron;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.value.RefusedException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CronTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            */15 * * * *     | 2026-01-01T00:15:00Z 2026-01-01T00:30:00Z
            */20 * * * * *   | 2026-01-01T00:00:20Z 2026-01-01T00:00:40Z 2026-01-01T00:01:00Z
            10-50/20 9 * * * | 2026-01-01T09:10:00Z 2026-01-01T09:30:00Z 2026-01-01T09:50:00Z 2026-01-02T09:10:00Z
            @hourly          | 2026-01-01T01:00:00Z 2026-01-01T02:00:00Z
            @daily           | 2026-01-02T00:00:00Z 2026-01-03T00:00:00Z
            @weekly          | 2026-01-04T00:00:00Z 2026-01-11T00:00:00Z
            @monthly         | 2026-02-01T00:00:00Z 2026-03-01T00:00:00Z
            @yearly          | 2027-01-01T00:00:00Z
            0 0 29 feb *     | 2028-02-29T00:00:00Z 2032-02-29T00:00:00Z
            0 0 31 * *       | 2026-01-31T00:00:00Z 2026-03-31T00:00:00Z
            0 0 1 */5 *      | 2026-06-01T00:00:00Z 2026-11-01T00:00:00Z 2027-01-01T00:00:00Z
            0 0 */15 * *     | 2026-01-16T00:00:00Z 2026-01-31T00:00:00Z 2026-02-01T00:00:00Z
            0 0 10 * fri     | 2026-01-02T00:00:00Z 2026-01-09T00:00:00Z 2026-01-10T00:00:00Z
            0 0 12 ? * WED   | 2026-01-07T12:00:00Z 2026-01-14T12:00:00Z
            0 0 12 10 * ?    | 2026-01-10T12:00:00Z 2026-02-10T12:00:00Z
            0 0 L * *        | 2026-01-31T00:00:00Z 2026-02-28T00:00:00Z
            0 0 15,L * *     | 2026-01-15T00:00:00Z 2026-01-31T00:00:00Z
            0 0 30-L * *     | 2026-01-30T00:00:00Z 2026-01-31T00:00:00Z 2026-03-30T00:00:00Z
            0 0 L-2 * ?      | 2026-01-29T00:00:00Z 2026-02-26T00:00:00Z
            0 0 LW * ?       | 2026-01-30T00:00:00Z 2026-02-27T00:00:00Z 2026-03-31T00:00:00Z
            0 0 15W * ?      | 2026-01-15T00:00:00Z 2026-02-16T00:00:00Z
            0 0 1W 8 ?       | 2026-08-03T00:00:00Z 2027-08-02T00:00:00Z
            0 0 31W 4,5 ?    | 2026-05-29T00:00:00Z
            0 0 ? * 5L       | 2026-01-30T00:00:00Z 2026-02-27T00:00:00Z
            0 0 * * L5       | 2026-01-30T00:00:00Z 2026-02-27T00:00:00Z
            0 0 ? * FRIL     | 2026-01-30T00:00:00Z 2026-02-27T00:00:00Z
            0 0 ? * FRI#3    | 2026-01-16T00:00:00Z 2026-02-20T00:00:00Z
            0 0 * * 1#1,7#2  | 2026-01-05T00:00:00Z 2026-01-11T00:00:00Z 2026-02-02T00:00:00Z
            0 0 * feb mon#5  | 2044-02-29T00:00:00Z 2072-02-29T00:00:00Z 2112-02-29T00:00:00Z
            0 0 1 July *     | 2026-07-01T00:00:00Z
            0 0 1 nov-feb *  | 2026-02-01T00:00:00Z 2026-11-01T00:00:00Z 2026-12-01T00:00:00Z 2027-01-01T00:00:00Z
            0 22-2/2 * * *   | 2026-01-01T02:00:00Z 2026-01-01T22:00:00Z 2026-01-02T00:00:00Z
            0 0 30-2 * *     | 2026-01-02T00:00:00Z 2026-01-30T00:00:00Z 2026-01-31T00:00:00Z 2026-02-01T00:00:00Z
            */60 * * * *     | 2026-01-01T01:00:00Z 2026-01-01T02:00:00Z
            0 */24 * * *     | 2026-01-02T00:00:00Z
            0 0 */1 * mon    | 2026-01-05T00:00:00Z 2026-01-12T00:00:00Z
            """)
    void firesAtTheNamedTimes(String expression, String slots) {
        assertSlots(cron(expression, "UTC"), "2026-01-01T00:00:00Z", slots);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0       | 7
            7       | 7
            SUN     | 7
            1-5     | 12345
            mon-fri | 12345
            0-6     | 1234567
            1-7     | 1234567
            0-7     | 1234567
            5-7     | 567
            0-2     | 127
            sun-thu | 12347
            fri-sun | 567
            6,0     | 67
            sat,sun | 67
            1,3-4,7 | 1347
            */2     | 2467
            1-5/2   | 135
            1-7/2   | 1357
            0-6/3   | 367
            fri-mon | 1567
            6-0     | 67
            7-2     | 127
            5-2/2   | 257
            L       | 6
            Sunday-Tuesday | 127
            tues,thurs     | 24
            """)
    void firesOnEveryNamedWeekdayOfAYearAndNoOther(String field, String isoDays) {
        Cron cron = cron("0 12 * * " + field, "UTC");
        Instant at = Instant.parse("2026-01-01T00:00:00Z");
        for (LocalDate day = LocalDate.of(2026, 1, 1); day.getYear() == 2026; day = day.plusDays(1)) {
            if (isoDays.contains(String.valueOf(day.getDayOfWeek().getValue()))) {
                at = cron.next(at).orElseThrow();
                assertThat(at).isEqualTo(day.atTime(12, 0).toInstant(ZoneOffset.UTC));
            }
        }
    }

    @Test
    void aSkippedTimeFiresOnceRightAfterTheGap() {
        String slots = "2026-03-08T03:00:00-04:00 2026-03-09T02:30:00-04:00";
        assertSlots(cron("30 2 * * *", "America/New_York"), "2026-03-07T03:00:00-05:00", slots);
        assertSlots(cron("30 2 * * *", "America/New_York"), "2026-03-08T01:59:59-05:00", slots);
        assertSlots(
                cron("0,30 2,3 * * *", "America/New_York"),
                "2026-03-08T00:00:00-05:00",
                "2026-03-08T03:00:00-04:00 2026-03-08T03:30:00-04:00");
    }

    @Test
    void aRepeatedTimeFiresOnlyTheFirstTime() {
        Cron cron = cron("30 1 * * *", "America/New_York");
        assertSlots(cron, "2026-11-01T00:00:00-04:00", "2026-11-01T01:30:00-04:00 2026-11-02T01:30:00-05:00");
        assertSlots(cron, "2026-11-01T01:10:00-05:00", "2026-11-02T01:30:00-05:00");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 0 12 ? * 2-6 | weekday 2 is Tuesday here and in crontab, but Monday in Quartz
            0 0 * * 6L     | weekday 6 is Saturday here and in crontab, but Friday in Quartz
            0 0 * * 7#2    | weekday 7 is Sunday here and in crontab, but Saturday in Quartz
            0 0 */2 * mon  | crontab needs both to match
            0 0 1-7 * mon  | either the day '1-7' or the weekday 'mon'
            * * * * * */5  | write '*/5 * * * * *'
            30 6 * * * 0   | write '0 30 6 * * *'
            0 0 * * mon/2  | counts on to Sunday
            0 0 * * sun-sun | the whole week
            0 0 ? * L      | every Saturday
            0 5-5 * * *    | every one in croniter
            0 23-4/2 * * * | keeps its step
            */90 * * * *   | once in 60, not once in 90
            """)
    void warnsWhereDialectsDisagree(String expression, String warning) {
        assertThat(cron(expression, "UTC").warnings())
                .singleElement()
                .asString()
                .contains(warning);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"0 9 * * 1-5", "*/60 * * * *", "*/2 * * * * *", "0 0 12 ? * MON#2", "0 0 12 L * ?", "@weekly"})
    void doesNotWarnWhereTheyAgree(String expression) {
        assertThat(cron(expression, "UTC").warnings()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"30 * * * *", "30 */1 * * *"})
    void anHourlyScheduleFiresEveryElapsedHourThroughBothClockChanges(String expression) {
        Cron cron = cron(expression, "America/New_York");
        assertSlots(cron, "2026-03-08T01:00:00-05:00", "2026-03-08T01:30:00-05:00 2026-03-08T03:30:00-04:00");
        assertSlots(
                cron,
                "2026-11-01T01:00:00-04:00",
                "2026-11-01T01:30:00-04:00 2026-11-01T01:30:00-05:00 2026-11-01T02:30:00-05:00");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            30 2 * * *   | Europe/Paris
            15 2 * * *   | Australia/Lord_Howe
            0 0 * * *    | America/Santiago
            20 * * * sun | Europe/London
            """)
    void theLatestSlotMatchesIteratingOverNext(String expression, String zone) {
        Cron cron = cron(expression, zone);
        Instant start = Instant.parse("2026-03-01T00:00:00Z");
        Optional<Instant> before = Optional.empty();
        Instant slot = start;
        while (slot.isBefore(start.plus(Duration.ofDays(40)))) {
            slot = cron.next(slot).orElseThrow();
            assertThat(cron.latest(start, slot)).contains(slot);
            assertThat(cron.latest(start, slot.minusMillis(1))).isEqualTo(before);
            before = Optional.of(slot);
        }
    }

    @Test
    void findsTheLatestOfABillionMissedSlots() {
        Cron cron = cron("* * * * * *", "Europe/Paris");
        Instant now = Instant.parse("2026-07-01T12:00:00.700Z");
        assertThat(cron.latest(Instant.EPOCH, now)).contains(Instant.parse("2026-07-01T12:00:00Z"));
        assertThat(cron.latest(now, now)).isEmpty();
        assertThat(cron.latest(now, Instant.EPOCH)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 0 30 2 *    | never fires
            0 0 31 4,6 *  | never fires
            * * * *       | is not cron
            @reboot       | is not cron
            60 * * * *    | 60
            */0 * * * *   | is not cron
            */ * * * *    | is not cron
            - * * * *     | is not cron
            , * * * *     | is not cron
            ? * * * *     | the minute '?'
            0 0 * * 5#6   | from 1 to 5
            0 0 32W * *   | from 1 to 31
            0 0 L-31 * *  | never fires
            0 0 0 * * ? * | leave out a year
            0 12 * * ? *  | if the last is a year
            0 0 * * 8     | is not cron
            0 0 * * often | is not cron
            """)
    void refusesWhatCannotFire(String expression, String reason) {
        assertThatThrownBy(() -> cron(expression, "UTC"))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining(reason);
    }

    private static Cron cron(String expression, String zone) {
        return Cron.of(
                new ScheduleSpec(expression, zone, ScheduleSpec.Overlap.SKIP, ScheduleSpec.CatchUp.LATEST, null));
    }

    private static void assertSlots(Cron cron, String after, String slots) {
        Instant at = OffsetDateTime.parse(after).toInstant();
        for (String expected : slots.split(" ")) {
            at = cron.next(at).orElseThrow();
            assertThat(cron.format(at)).isEqualTo(expected);
        }
    }
}
