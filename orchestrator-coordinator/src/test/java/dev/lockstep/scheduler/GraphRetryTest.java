package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.StoredJobState;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GraphRetryTest {
    private static final String BRANCHES =
            "{name: a, count: 2, fail_fast: false, run: x}, {name: b, needs: [], run: x}, {name: c, needs: [a], run: x}";

    private final SchedulerFixture cluster = new SchedulerFixture();

    @BeforeEach
    void joinWorker() {
        cluster.join("w", 4);
    }

    private long failed(String phases, String task) {
        long job = cluster.submit(phases);
        while (!cluster.tasks(job).contains(task)) {
            cluster.succeed(job, cluster.tasks(job).get(0));
        }
        cluster.fail(job, task);
        cluster.succeedToEnd(job);
        return job;
    }

    private List<String> retry(long job, String corrected) {
        cluster.ask(new Request.Retry(
                job, corrected == null ? null : cluster.bundle("phases: [" + corrected + "]"), false));
        return cluster.succeedToEnd(job);
    }

    @Test
    void runsWhatDidNotSucceedWhatDependsOnItAndTheCleanUp() {
        long job = failed(BRANCHES + ", {name: d, when: always, run: x}", "a1");

        assertThat(retry(job, null)).containsExactly("a1", "c0", "d0");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
        assertThat(retry(job, null)).isEmpty();
        assertThat(cluster.refusal).contains("nothing to retry");
    }

    @Test
    void goesItemByItemAlongFollows() {
        long job = failed(
                "{name: a, count: 3, run: x}, {name: b, follows: a, allow_failures: 1, run: x}, {name: c, follows: b, run: x}, {name: d, run: x}",
                "b1");

        assertThat(retry(job, null)).containsExactly("b1", "c1", "d0");
        assertThat(cluster.run(job, "c").counts().succeeded()).isEqualTo(3);
    }

    @Test
    void aCorrectedFileMayAddAndReorderPhases() {
        long job = failed(BRANCHES, "a1");

        assertThat(
                        retry(
                                job,
                                "{name: b, run: y}, {name: n, needs: [], run: x}, {name: a, needs: [], count: 2, run: y}, {name: c, run: x}"))
                .containsExactly("a1", "n0", "c0");
    }

    @Test
    void aCorrectedFileMustKeepTheTasksOfFinishedWork() {
        long job = failed(BRANCHES, "a1");

        assertThat(retry(job, BRANCHES.replace("count: 2", "count: 3"))).isEmpty();
        assertThat(cluster.refusal).startsWith("phase a has finished work");
        assertThat(retry(job, BRANCHES.replace("name: b", "name: other"))).isEmpty();
        assertThat(cluster.refusal).startsWith("phase b has finished work");
    }

    @Test
    void aChangedConditionIsDecidedAgain() {
        String phases = "{name: a, run: x}, {name: b, if: a, run: x}, {name: c, run: x}, {name: d, needs: [], run: x}";
        long job = failed(phases, "d0");

        assertThat(retry(job, phases.replace("if: a, ", ""))).containsExactly("b0", "c0", "d0");
    }

    @Test
    void aJobCanBecomeAGraph() {
        long job = failed(
                "{name: a, run: x}, {name: h, when: failure, run: x}, {name: b, run: x}, {name: c, run: x}", "c0");

        assertThat(
                        retry(
                                job,
                                "{name: a, run: x}, {name: h, when: failure, run: x}, {name: b, run: x}, {name: c, needs: [a], run: x}"))
                .containsExactly("c0");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @Test
    void aLoopGoesOnInItsLastRound() {
        long job = cluster.submit(
                "{name: l, repeat: 3, phases: [{name: a, run: x}, {name: b, needs: [], run: x}]}, {name: c, run: x}");
        cluster.succeed(job, "a0", "b0", "a0");
        cluster.fail(job, "b0");

        assertThat(retry(job, null)).containsExactly("b0", "a0", "b0", "c0");
    }

    @Test
    void aDependentThatRunsAtMostOnceNeedsForce() {
        long job = failed("{name: a, allow_failures: 1, run: x}, {name: b, needs: [a], on_lost: fail, run: x}", "a0");

        assertThat(retry(job, null)).isEmpty();
        assertThat(cluster.refusal).startsWith("phase b has on_lost: fail");
    }
}
