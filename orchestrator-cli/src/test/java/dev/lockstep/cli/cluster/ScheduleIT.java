package dev.lockstep.cli.cluster;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.InProcessCommand;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.internal.JobSummary;
import dev.lockstep.client.internal.ReadModel;
import dev.lockstep.spec.JobFile;
import dev.lockstep.store.Schedules;
import dev.lockstep.store.Shipper;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ScheduleIT {
    private static final String JOB = """
            schedule: {%s}
            phases: [{name: work, run: 'echo "$LOCKSTEP_SCHEDULED_AT" >> "${LOCKSTEP_JOB%%-*}.slots"; %s'}]
            """;

    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void startAgents() throws Exception {
        CLUSTER.startAgents(coordinator("chief"), worker("a", 4));
    }

    @Test
    void everySlotFiresOnceThroughChangesOfCoordinator() throws Exception {
        InProcessCommand watch = CLUSTER.startCommand("workers", "--watch").awaitText("coordinator  chief");
        add("tick", "cron: '* * * * * *', timezone: Asia/Kolkata, overlap: allow", "");
        awaitSlots("tick", 1);

        CLUSTER.startAgents(coordinator("deputy"));
        CLUSTER.stopAgent("chief");
        watch.awaitText("coordinator  deputy");
        awaitSlots("tick", slots("tick").size() + 1);
        CLUSTER.stopAgent("deputy");
        Instant leaderless = Instant.now();
        Sandbox.eventually("slots with no coordinator")
                .until(() -> Instant.now().isAfter(leaderless.plusSeconds(2)));
        CLUSTER.restartAgent("chief");
        awaitSlots("tick", slots("tick").size() + 3);
        CLUSTER.command("schedule", "pause", "tick").succeeds();
        Sandbox.eventually("the last runs")
                .until(() -> runs("tick").stream().allMatch(run -> run.state().isFinished()));

        List<OffsetDateTime> slots = slots("tick").stream().sorted().toList();
        assertThat(slots)
                .containsExactlyElementsOf(Stream.iterate(slots.get(0), slot -> slot.plusSeconds(1))
                        .limit(slots.size())
                        .toList());
        assertThat(slots.get(0).getOffset()).isEqualTo(ZoneOffset.of("+05:30"));
        assertThat(CLUSTER.command("schedule", "list").succeeds().out())
                .contains(runs("tick").get(0).id());
        assertThat(watch.interrupt()).containsSubsequence("joined       deputy", "left         deputy");
    }

    @Test
    void aSlotThatFindsTheLastRunUnfinishedIsSkippedQueuedOrAllowed() {
        List<String> overlaps = List.of("skip", "queue", "allow");
        overlaps.forEach(overlap -> add(overlap, "cron: '* * * * * *', overlap: " + overlap, "await go"));

        awaitSlots("allow", 2);
        Sandbox.eventually("a queued run").until(() -> runs("queue").size() > 1);
        overlaps.forEach(
                overlap -> CLUSTER.command("schedule", "remove", overlap).succeeds());

        assertThat(runs("skip")).hasSize(1);
        TestJob queued = CLUSTER.job("", runs("queue").get(0).id()).awaitWaiting("queued behind queue-");
        CLUSTER.write("go", "");
        queued.succeeds();
        assertThat(slots("queue")).hasSameSizeAs(runs("queue")).isSorted();
    }

    @Test
    void afterLongDowntimeTheLatestSlotRunsOrNone() {
        long longAgo = Instant.now().minus(Duration.ofDays(1_000)).toEpochMilli();
        // Half a year from now, so that no slot comes during the test.
        OffsetDateTime latest = OffsetDateTime.now(ZoneOffset.UTC)
                .minusMonths(6)
                .withDayOfMonth(1)
                .truncatedTo(ChronoUnit.DAYS);
        for (String catchUp : List.of("none", "latest")) {
            String schedule =
                    "cron: 0 0 1 %d *, overlap: allow, catch_up: %s".formatted(latest.getMonthValue(), catchUp);
            Path file = CLUSTER.write(catchUp + ".yaml", JOB.formatted(schedule, ""));
            new Schedules(CLUSTER.tree())
                    .add(JobFile.read(file, Map.of()), UUID.randomUUID().toString(), Shipper.NONE, longAgo);
        }

        awaitSlots("latest", 1);

        assertThat(slots("latest")).containsExactly(latest);
        assertThat(runs("latest")).hasSize(1);
        assertThat(runs("none")).isEmpty();
    }

    private static void add(String name, String schedule, String then) {
        Path file = CLUSTER.write(name + ".yaml", JOB.formatted(schedule, then));
        CLUSTER.command("schedule", "add", file.toString()).succeeds();
    }

    private static List<OffsetDateTime> slots(String schedule) {
        return CLUSTER.read(schedule + ".slots")
                .lines()
                .map(OffsetDateTime::parse)
                .toList();
    }

    private static void awaitSlots(String schedule, int count) {
        Sandbox.eventually(count + " runs of " + schedule)
                .until(() -> slots(schedule).size() >= count);
    }

    /** Newest first. */
    private static List<JobSummary> runs(String schedule) {
        return new ReadModel(CLUSTER.tree())
                .jobs().stream().filter(job -> job.name().equals(schedule)).toList();
    }
}
