package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.coordinator.JobHealth;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.ScheduleTable;
import dev.lockstep.value.Versioned;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CronSchedulerTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    private void schedule(String options, String phase) {
        JobHeader.Bundle bundle = cluster.bundle(
                "{name: hourly, schedule: {cron: '0 * * * *', " + options + "}, phases: [" + phase + "]}");
        cluster.state.onSchedule(new Versioned<>(
                new ScheduleRecord(
                        "hourly",
                        bundle,
                        cluster.spec(bundle).schedule(),
                        false,
                        cluster.now,
                        null,
                        null,
                        0,
                        null,
                        List.of(),
                        null),
                0));
    }

    private List<String> firedAt() {
        return Stream.concat(
                        cluster.state.jobs().finished().stream(),
                        cluster.state.jobs().live().stream().map(LiveJob::record))
                .map(job -> job.header().slot().time().substring(11, 16))
                .toList();
    }

    private Instant dueSlot() {
        return new JobHealth(
                        cluster.state.kept().outcomes(),
                        cluster.state.schedules().all())
                .dueSlots()
                .get("hourly");
    }

    @Test
    void aSlotStaysDueUntilItOrALaterOneHasSucceeded() {
        cluster.state.kept().onKeeping();
        cluster.join("w", 1);
        schedule("", "{name: p, run: x}");
        Instant first = dueSlot();

        cluster.pass(Duration.ofHours(1));
        cluster.fail(1, 0, 1);
        ScheduleTable.Entry entry = cluster.state.schedules().all().get(0);
        long longAgo = first.minus(Duration.ofDays(1)).toEpochMilli();
        cluster.state.onSchedule(new Versioned<>(
                entry.schedule().withBackfill(new ScheduleRecord.Backfill(longAgo, 1, 1, "me")), entry.version() + 1));
        cluster.pass(Duration.ofMinutes(1));
        cluster.succeed(2, 0);
        assertThat(dueSlot()).isEqualTo(first);

        cluster.pass(Duration.ofMinutes(59));
        cluster.succeed(3, 0);
        assertThat(dueSlot()).isEqualTo(first.plus(Duration.ofHours(2)));
    }

    @Test
    void firesASlotOnceEvenIfTheClockIsSetBack() {
        schedule("", "{name: p, count: 0, run: x}");

        cluster.pass(Duration.ofHours(1));
        cluster.pass(Duration.ofMinutes(-30));
        cluster.pass(Duration.ofMinutes(30));

        assertThat(firedAt()).containsExactly("01:00");
    }

    @Test
    void catchesUpOnlyTheLatestSlotAfterDowntime() {
        schedule("", "{name: p, count: 0, run: x}");

        cluster.pass(Duration.ofMinutes(200));

        assertThat(firedAt()).containsExactly("03:00");
    }

    @Test
    void withoutCatchUpStillFiresASlotThatAFailoverDelayed() {
        schedule("catch_up: none", "{name: p, count: 0, run: x}");

        cluster.pass(Duration.ofMinutes(90));
        cluster.pass(Duration.ofMinutes(30).plusSeconds(10));

        assertThat(firedAt()).containsExactly("02:00");
    }

    @Test
    void skipsASlotWhileTheLastRunIsUnfinished() {
        schedule("", "{name: p, run: x}");

        cluster.pass(Duration.ofHours(1));
        cluster.pass(Duration.ofHours(1));

        assertThat(firedAt()).containsExactly("01:00");
        assertThat(cluster.notes).anyMatch(note -> note.endsWith("hourly-1 has not finished"));
    }

    @Test
    void queuesARunBehindTheLast() {
        cluster.join("a", 2);
        schedule("overlap: queue", "{name: p, run: x}");
        cluster.pass(Duration.ofHours(1));
        cluster.pass(Duration.ofHours(1));
        assertThat(cluster.waitingFor(2)).isEqualTo("queued behind hourly-1");

        cluster.succeedAll(1);

        assertThat(cluster.offered(2)).containsExactly("0@a");
    }

    @Test
    void goesOnAfterAClockThatWasAMonthAhead() {
        schedule("", "{name: p, count: 0, run: x}");
        cluster.pass(Duration.ofDays(30).plusMinutes(10));

        cluster.pass(Duration.ofDays(-30));
        cluster.pass(Duration.ofMinutes(50));

        assertThat(firedAt()).containsExactly("01:00", "00:00");
    }

    @Test
    void aClockThatHasJustStartedDoesNotTakeSlotsBack() {
        schedule("", "{name: p, count: 0, run: x}");
        cluster.pass(Duration.ofHours(1));

        cluster.steadySince = cluster.now - Duration.ofDays(30).toMillis();
        cluster.pass(Duration.ofDays(-30));
        cluster.pass(Duration.ofDays(30));

        assertThat(firedAt()).containsExactly("01:00");
    }

    @Test
    void aQueuedRunCostsTheSameHoweverManyAreAhead() {
        cluster.join("a", 1);
        schedule("overlap: queue", "{name: p, run: x}");
        for (int hour = 0; hour < 500; hour++) {
            cluster.pass(Duration.ofHours(1));
        }

        cluster.filesRead = 0;
        cluster.pass(Duration.ofHours(1));
        cluster.succeedAll(1);

        assertThat(cluster.offered(2)).containsExactly("0@a");
        assertThat(cluster.waitingFor(501)).isEqualTo("queued behind hourly-500");
        assertThat(cluster.filesRead).isLessThan(50);
    }
}
