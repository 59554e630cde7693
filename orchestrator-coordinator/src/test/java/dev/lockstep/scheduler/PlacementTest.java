package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.GangStart;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.scheduler.state.Change;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PlacementTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @Test
    void spreadsTasksAndKeepsWithinParallelAndPerWorker() {
        cluster.join("a", 4);
        cluster.join("b", 4);

        long limited = cluster.submit("{name: p, count: 9, parallel: 2, run: x}");
        long each = cluster.submit("{name: p, count: 9, per_worker: 1, run: x}");

        assertThat(cluster.offered(limited)).containsExactly("0@a", "1@b");
        assertThat(cluster.offered(each)).containsExactly("0@a", "1@b");
    }

    @Test
    void sharesSlotsEvenlyAndYieldsThemToAHigherPriority() {
        long one = cluster.submit("{name: p, count: 99, run: x}");
        long two = cluster.submit("{name: p, count: 99, run: x}");
        cluster.join("a", 6);
        assertThat(List.of(cluster.places(one), cluster.places(two))).containsExactly(3, 3);

        long urgent = cluster.submitFile("{priority: 1, phases: [{name: p, count: 99, run: x}]}");
        cluster.succeedAll(one);

        assertThat(List.of(cluster.places(one), cluster.places(two), cluster.places(urgent)))
                .containsExactly(0, 3, 3);
    }

    @Test
    void offersMoreAtOnceWhenTasksTurnOutShort() {
        cluster.join("a", 1);
        long job = cluster.submit("{name: p, count: 10000000, run: x}");
        assertThat(cluster.offered(job)).hasSize(1);
        PhaseRun phase = cluster.job(job).current();
        cluster.state.apply(new Change.SavePhase(phase.withCounts(
                new TaskCounts(0, 0, 0, 0, List.of(), phase.counts().output(), 2, 0, List.of(), null, null))));

        cluster.join("b", 1);

        assertThat(cluster.offered(job)).hasSize(451);
        assertThat(cluster.job(job).current().backlog().ranges()).isEqualTo(1);
    }

    @Test
    void namesTheResourceThatNoWorkerHasEnoughOf() {
        cluster.join("a", Map.of(Resources.SLOTS, 4L, Resources.GPU, 1L));

        assertThat(cluster.waitingFor(cluster.submit("{name: p, resources: {gpu: 2}, run: x}")))
                .isEqualTo("needs gpu=2; the most on any worker is 1");
        assertThat(cluster.waitingFor(cluster.submit("{name: p, labels: {zone: b}, run: x}")))
                .isEqualTo("needs labels {zone=b}; no worker has them");
        assertThat(cluster.waitingFor(cluster.submit("{name: p, gang: true, count: 5, run: x}")))
                .isEqualTo("the gang needs 5 places at once; there is room for only 4");
    }

    @Test
    void keepsFreedSlotsForAWideTask() {
        cluster.join("a", 2);
        long small = cluster.submit("{name: p, count: 99, run: x}");
        long wide = cluster.submit("{name: p, resources: {slots: 2}, run: x}");

        cluster.pass(Duration.ofSeconds(1));
        cluster.succeed(small, 0);
        assertThat(cluster.places(small)).isEqualTo(1);
        cluster.succeed(small, 1);

        assertThat(cluster.offered(wide)).containsExactly("0@a");
    }

    @Test
    void emptiesOneWorkerForAnExclusiveTaskAndGivesItNoOther() {
        cluster.join("a", 2);
        cluster.join("b", 2);
        long small = cluster.submit("{name: p, count: 99, run: x}");
        long alone = cluster.submit("{name: p, exclusive: true, run: x}");
        assertThat(cluster.waitingFor(alone))
                .isEqualTo("it is exclusive, and waits for a worker to finish its other tasks");
        cluster.pass(Duration.ofSeconds(1));

        cluster.succeed(small, 0);
        assertThat(cluster.places(small)).isEqualTo(3);
        cluster.succeedAll(small);
        assertThat(List.of(cluster.places(alone), cluster.places(small))).containsExactly(1, 2);
        cluster.succeedAll(alone);
        assertThat(cluster.places(small)).isEqualTo(4);
    }

    @Test
    void aRolloutHoldsBackNoMoreWorkersThanItMayUse() {
        List.of("a", "b", "c").forEach(name -> cluster.join(name, 2));
        long small = cluster.submit("{name: p, count: 99, run: x}");
        long rollout = cluster.submit("{name: p, each_worker: true, parallel: 1, exclusive: true, run: x}");
        cluster.pass(Duration.ofSeconds(1));
        List<String> onA = cluster.offered(small).stream()
                .filter(task -> task.endsWith("@a"))
                .toList();
        List<String> onC = cluster.offered(small).stream()
                .filter(task -> task.endsWith("@c"))
                .toList();

        cluster.succeed(small, Integer.parseInt(onC.get(0).split("@")[0]));
        assertThat(cluster.places(small)).isEqualTo(6);
        onA.forEach(task -> cluster.succeed(small, Integer.parseInt(task.split("@")[0])));
        assertThat(cluster.offered(rollout)).containsExactly("0@a");
        assertThat(cluster.places(small)).isEqualTo(4);
    }

    @Test
    void letsCompetingGangsTakeTurnsAheadOfSmallTasks() {
        cluster.join("a", 2);
        cluster.join("b", 2);
        long small = cluster.submit("{name: p, count: 99, run: x}");
        cluster.pass(Duration.ofSeconds(1));
        long first = cluster.submit("{name: p, gang: true, count: 4, run: x}");
        long second = cluster.submit("{name: p, gang: true, count: 4, run: x}");
        cluster.pass(Duration.ofSeconds(1));

        cluster.succeed(small, 0);
        assertThat(List.of(cluster.places(small), cluster.places(first), cluster.places(second)))
                .containsExactly(3, 0, 0);
        cluster.succeedAll(small);

        assertThat(List.of(cluster.places(small), cluster.places(first), cluster.places(second)))
                .containsExactly(0, 4, 0);
    }

    @Test
    void offersAGangAgainOnlyWhenNoWorkerIsToldToStopIt() {
        cluster.join("a", 1);
        cluster.join("b", 1);
        long job = cluster.submit("{name: p, gang: true, count: 2, retries: 1, retry_delay: 0s, run: x}");
        cluster.claimAll(job);
        cluster.fail(job, 0, 1);
        List<Change> stored = new ArrayList<>();
        cluster.onStored = stored::add;

        cluster.fail(job, 1, 1);

        assertThat(stored)
                .filteredOn(change -> change instanceof Change.Invite || change instanceof Change.MakeOffer)
                .hasExactlyElementsOfTypes(
                        Change.Invite.class, Change.Invite.class, Change.MakeOffer.class, Change.MakeOffer.class);
    }

    @Test
    void releasesAGangOnlyWhenAllOfItIsClaimed() {
        cluster.join("a", 1);
        cluster.join("b", 1);
        long job = cluster.submit("{name: p, gang: true, count: 2, run: x}");
        assertThat(cluster.job(job).current().gang().start()).isNull();

        cluster.claimAll(job);

        assertThat(cluster.job(job).current().gang().start()).isEqualTo(new GangStart(List.of("a", "b"), 4_000));
    }

    @Test
    void releasesAPhaseOnlyWhenEnoughWorkersHaveEntered() {
        cluster.join("a", 1);
        cluster.join("b", 1);
        long job = cluster.submit("{name: p, min_workers: 2, run: x}");
        cluster.inFlight(job).setInside("a-1", true);
        cluster.decide();
        assertThat(cluster.offers(job)).isEmpty();

        cluster.inFlight(job).setInside("b-2", true);
        cluster.decide();

        assertThat(cluster.offered(job)).containsExactly("0@a");
    }

    @Test
    void keepsALostRollingTasksPlaceUntilItsWorkerReturns() {
        cluster.join("a", 1);
        cluster.join("b", 1);
        long job = cluster.submit("{name: p, each_worker: true, parallel: 1, run: x}");
        cluster.claimAll(job);

        cluster.lose("a");
        cluster.join("c", 1);
        assertThat(cluster.waitingFor(job)).isEqualTo("task 0 needs worker a, which is not registered");
        cluster.join("a", 1);

        assertThat(cluster.offered(job)).containsExactly("0@a");
        assertThat(cluster.job(job).current().total()).isEqualTo(2);
    }

    @Test
    void followsAnEarlierPhasesWorkers() {
        cluster.join("a", 1);
        cluster.join("b", 1);
        long job = cluster.submit("{name: one, count: 2, run: x}, {name: two, count: 2, same_worker_as: one, run: x}");
        cluster.join("0-roomy", 9);

        cluster.succeedAll(job);

        assertThat(cluster.offered(job)).containsExactly("0@a", "1@b");
    }

    @Test
    void offersNothingToADrainedWorker() {
        cluster.join("a", 1);
        cluster.state.onWorkers().setDrained(Set.of("a"));

        assertThat(cluster.waitingFor(cluster.submit("{name: p, run: x}")))
                .isEqualTo("every suitable worker is drained");
    }

    @Test
    void aTaskThatARegisteredWorkerLosesWaitsForAnotherForAsLongAsTasksTake() {
        cluster.join("a", 1);
        cluster.join("b", 1);
        long job = cluster.submit("{name: p, count: 3, run: x}");
        cluster.succeed(job, 1);
        cluster.end(job, 0, Outcome.Kind.LOST, 1, null);

        cluster.pass(Duration.ofMillis(5_999));
        assertThat(cluster.offered(job)).containsExactly("2@b");
        assertThat(cluster.wakeAt).isEqualTo(cluster.now + 1);
        cluster.pass(Duration.ofMillis(1));
        assertThat(cluster.offered(job)).containsExactly("0@a", "2@b");
    }
}
