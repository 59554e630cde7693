package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskResult;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

class FollowersTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @Test
    void anItemGoesOnAtOnceAndLaterStagesGetSlotsFirst() {
        cluster.join("w", 2);
        long job = cluster.submit(
                "{name: a, count: 3, run: x}, {name: b, follows: a, run: x}, {name: c, follows: b, run: x}");
        cluster.succeed(job, "a1");
        assertThat(cluster.tasks(job)).containsExactly("a0", "b1");
        cluster.succeed(job, "b1");
        assertThat(cluster.tasks(job)).containsExactly("a0", "c1");
        cluster.succeed(job, "c1");
        assertThat(cluster.tasks(job)).containsExactly("a0", "a2");
    }

    @Test
    void aTaskWhosePartnerFailedIsSkipped() {
        cluster.join("w", 3);
        long job = cluster.submit(
                "{name: a, count: 3, fail_fast: false, run: x}, {name: b, follows: a, run: x}, {name: c, run: x}");
        cluster.fail(job, "a1");

        assertThat(cluster.succeedToEnd(job)).containsExactly("a0", "a2", "b0", "b2");
        assertThat(cluster.run(job, "b").stage()).isEqualTo(Stage.SUCCEEDED);
        assertThat(cluster.run(job, "b").stateOf(null)).isEqualTo(StoredTaskState.SKIPPED);
        assertThat(cluster.run(job, "c").stage()).isEqualTo(Stage.SKIPPED);
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
    }

    @Test
    void aFollowerThatFailsEndsOnlyAfterThePhaseThatItFollows() {
        cluster.join("w", 2);
        long job = cluster.submit("{name: a, count: 2, run: x}, {name: b, follows: a, run: x}");
        cluster.succeed(job, "a0");
        cluster.fail(job, "b0");
        assertThat(cluster.run(job, "b").stage()).isEqualTo(Stage.RELEASED);

        assertThat(cluster.succeedToEnd(job)).containsExactly("a1");
        assertThat(cluster.run(job, "b").stage()).isEqualTo(Stage.FAILED);
    }

    @Test
    void aFollowerForFailuresWaitsForTheEndAndThenFollowsWhatSucceeded() {
        cluster.join("w", 2);
        long job = cluster.submit(
                "{name: a, count: 2, fail_fast: false, run: x}, {name: undo, follows: a, when: failure, run: x}");
        cluster.succeed(job, "a0");
        assertThat(cluster.tasks(job)).containsExactly("a1");
        cluster.fail(job, "a1");

        assertThat(cluster.succeedToEnd(job)).containsExactly("undo0");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
    }

    @Test
    void aFollowerStaysOnItsPartnersWorkerAlsoToRunAgain() {
        cluster.join("v", 1);
        cluster.join("w", 1);
        long job = cluster.submit(
                "{name: a, count: 2, run: x}, {name: b, follows: a, same_worker_as: a, retries: 1, retry_delay: 0s, run: x}");
        List<String> partners = cluster.offered(job);
        cluster.succeed(job, "a1", "a0");
        assertThat(cluster.offered(job)).isEqualTo(partners);
        cluster.fail(job, "b1");
        assertThat(cluster.offered(job)).isEqualTo(partners);
    }

    @Test
    void twoStagesWithOneLockRunInTurn() {
        cluster.join("w", 4);
        long job = cluster.submit("{name: a, count: 2, lock: l, run: x}, {name: b, follows: a, lock: l, run: x}");
        cluster.succeed(job, "a0");
        assertThat(cluster.tasks(job)).containsExactly("a1");
        assertThat(cluster.succeedToEnd(job)).containsExactly("a1", "b0", "b1");
    }

    @Test
    void aFollowerThatFallsBehindKeepsASmallBacklogAndMissesNothing() {
        cluster.join("w", 8);
        long job = cluster.submit(
                "{name: a, count: 30000, allow_failures: 100%, run: x}, {name: b, follows: a, resources: {gpu: 1}, run: x}");
        BiFunction<String, Integer, Outcome> onlyEvenSucceed =
                (phase, index) -> cluster.outcome(index, index % 2 == 0, null);
        assertThat(cluster.endQuickly(job, onlyEvenSucceed)).isEqualTo(Map.of("a", 30_000));
        assertThat(cluster.run(job, "b").backlog().ranges()).isLessThan(2 * TaskResult.BUCKET_TASKS);

        cluster.join("g", Map.of(Resources.SLOTS, 8L, Resources.GPU, 8L));
        assertThat(cluster.endQuickly(job, onlyEvenSucceed)).isEqualTo(Map.of("b", 15_000));
        assertThat(cluster.results(cluster.run(job, "b").runId(), 0, 30_000)).hasSize(15_000);
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }
}
