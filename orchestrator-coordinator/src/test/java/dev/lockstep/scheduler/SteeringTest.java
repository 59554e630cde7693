package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.Settings;
import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.JobTotals;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.value.IndexSet;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SteeringTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @BeforeEach
    void join() {
        cluster.join("a", 4);
    }

    private void setPool(int size) {
        cluster.state.onPools(Map.of("db", size));
        cluster.decide();
    }

    @Test
    void aPoolCapsTasksAcrossJobsAndThoseThatWaitHoldNoSlot() {
        long first = cluster.submit("{name: p, count: 9, pool: db, run: x}");
        assertThat(cluster.waitingFor(first))
                .isEqualTo("pool db does not exist; make it with 'lockstep pool set db N'");

        setPool(2);
        long second = cluster.submit("{name: p, count: 9, pool: db, resources: {slots: 2}, run: x}");
        long other = cluster.submit("{name: p, count: 9, run: x}");

        assertThat(List.of(cluster.places(first), cluster.places(second), cluster.places(other)))
                .containsExactly(2, 0, 2);
        assertThat(cluster.waitingFor(second)).isEqualTo("pool db is full");
    }

    @Test
    void loweringAPoolStopsNothingAndStartsNothingUntilItFits() {
        setPool(3);
        long job = cluster.submit("{name: p, count: 9, pool: db, run: x}");

        setPool(1);
        assertThat(cluster.places(job)).isEqualTo(3);
        cluster.succeed(job, 0);
        cluster.succeed(job, 1);
        assertThat(cluster.places(job)).isOne();
        cluster.succeed(job, 2);
        assertThat(cluster.places(job)).isOne();
    }

    @Test
    void aGangTakesAllItsPlacesInAPoolAtOnceAndIsNotStarved() {
        setPool(2);
        long small = cluster.submit("{name: p, count: 9, pool: db, run: x}");
        long gang = cluster.submit("{name: p, count: 2, gang: true, pool: db, run: x}");
        cluster.pass(Duration.ofSeconds(1));

        cluster.succeed(small, 0);
        assertThat(cluster.places(small) + cluster.places(gang)).isOne();
        cluster.succeed(small, 1);
        assertThat(cluster.places(gang)).isEqualTo(2);
    }

    @Test
    void jobsThatWaitForAFullPoolAreNotVisitedAndDoNotHoldOthersUp() {
        setPool(1);
        long first = cluster.submit("{name: p, pool: db, run: x}");
        long second = cluster.submit("{name: p, pool: db, run: x}");

        assertThat(cluster.state.jobs().waiting(pool -> false).hasNext()).isFalse();
        assertThat(cluster.places(cluster.submit("{name: p, run: x}"))).isOne();
        cluster.succeed(first, 0);
        assertThat(cluster.places(second)).isOne();
    }

    @Test
    void aTaskThatIsRestartedJustBeforeAFailureRunsAgainOnceThatIsRestartedToo() {
        long job = cluster.submit("{name: p, count: 3, run: x}");
        cluster.ask(new Request.RestartTasks(job, "p", IndexSet.of(0), false, false));
        cluster.fail(job, 1, 1);
        cluster.end(job, 0, Outcome.Kind.STOPPED, 143, null);

        cluster.ask(new Request.RestartTasks(job, "p", IndexSet.of(1), false, false));

        assertThat(cluster.tasks(job)).hasSize(3);
        assertThat(cluster.run(job, "p").counts().stopped()).isZero();
    }

    @Test
    void failuresMayBeRestartedInSeveralRequestsOfOneCommand() {
        long job = cluster.submit("{name: p, count: 3, run: x}");
        cluster.fail(job, 0, 1);
        cluster.fail(job, 1, 1);

        cluster.ask(new Request.RestartTasks(job, "p", IndexSet.of(1), false, true));
        assertThat(cluster.tasks(job)).hasSize(1);
        cluster.ask(new Request.RestartTasks(job, "p", IndexSet.of(0), false, false));
        assertThat(cluster.tasks(job)).hasSize(3);
    }

    @Test
    void aJobsTotalsCountEveryRoundAndThePhasesThatNeverOpened() {
        long job = cluster.submit("{name: l, repeat: 5, phases: [{name: p, count: 2, allow_failures: 1, run: x}]},"
                + " {name: q, run: x}, {name: r, count: 3, run: x}");
        for (int round = 0; round < 5; round++) {
            cluster.fail(job, 0, 1);
            cluster.succeed(job, 1);
        }
        cluster.fail(job, 0, 1);

        assertThat(cluster.job(job).totals()).isEqualTo(new JobTotals(5, 6, 0, 3));
    }

    @Test
    void cancelledTasksFailWithNoRetryWhetherTheyRunOrWait() {
        long job = cluster.submit("{name: p, count: 9, retries: 5, allow_failures: 2, run: x}");

        cluster.ask(new Request.CancelTasks(job, "p", IndexSet.of(List.of(0, 8))));
        assertThat(cluster.run(job, "p").counts().firstFailures()).containsExactly(8);
        cluster.end(job, 0, Outcome.Kind.STOPPED, 0, null);

        assertThat(cluster.run(job, "p").counts().firstFailures()).containsExactly(8, 0);
        assertThat(cluster.run(job, "p").ordersOrNone().size()).isZero();
    }

    @Test
    void restartingTheFailedTaskOfAFailingPhaseLetsItGoOn() {
        long job = cluster.submit("{name: p, count: 9, run: x}");
        cluster.fail(job, 0, 1);
        cluster.fail(job, 1, 1);

        cluster.ask(new Request.RestartTasks(job, "p", IndexSet.of(0), false, false));
        assertThat(cluster.refusal).contains("would still have 1 failed task");
        cluster.ask(new Request.RestartTasks(job, "p", IndexSet.range(0, 2), false, false));
        cluster.runToEnd(job);

        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
        assertThat(cluster.job(job).totals()).isEqualTo(new JobTotals(9, 0, 0, 0));
    }

    @Test
    void aRestartedAttemptCostsNoRetry() {
        long job = cluster.submit("{name: p, retries: 1, run: x}");

        cluster.ask(new Request.RestartTasks(job, "p", IndexSet.of(0), false, false));
        cluster.end(job, 0, Outcome.Kind.STOPPED, 0, null);

        assertThat(cluster.offers(job)).singleElement().extracting(Offer::tries).isEqualTo(AttemptCounts.first(2));
    }

    @Test
    void wrongRequestsAreRefusedByName() {
        long job = cluster.submit("{name: p, count: 9, run: x}, {name: once, on_lost: fail, run: x}");
        Map<Request, String> refusals = Map.of(
                new Request.CancelTasks(job, "p", IndexSet.of(9)), "phase p has no task 9",
                new Request.CancelTasks(job, "once", IndexSet.of(0)), "is not open: it has not started",
                new Request.CancelTasks(job, "q", IndexSet.of(0)), "has no phase 'q'",
                new Request.RestartTasks(job, "p", IndexSet.of(8), false, false), "is waiting to start",
                new Request.RestartTasks(job, "once", IndexSet.of(0), false, false), "add --force",
                new Request.Adjust(job, "p", new Settings(1, null, null, null)), "set it without a phase");

        refusals.forEach((request, refusal) -> {
            cluster.ask(request);
            assertThat(cluster.refusal).contains(refusal);
        });
        assertThat(cluster.job(job).auditOrNone().actions()).isEmpty();
    }

    @Test
    void settingsApplyToTheOpenPhaseAndToLaterOnes() {
        long job = cluster.submit("{name: p, count: 4, parallel: 1, run: x}, {name: q, count: 9, run: x}");

        cluster.ask(new Request.Adjust(job, null, new Settings(null, 2, null, null)));
        cluster.ask(new Request.Adjust(job, "p", new Settings(null, 4, null, null)));
        assertThat(cluster.places(job)).isEqualTo(4);
        cluster.succeedAll(job);

        assertThat(cluster.places(job)).isEqualTo(2);
    }

    @Test
    void allowingMoreFailuresLetsAFailingPhaseGoOn() {
        long job = cluster.submit("{name: p, count: 9, run: x}");
        cluster.fail(job, 0, 1);

        cluster.ask(new Request.Adjust(job, "p", new Settings(null, null, null, new FailurePolicy.Allowance(1, 0))));
        cluster.runToEnd(job);

        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @Test
    void aRetryThatAvoidsItsWorkerIsNotSaidToWaitForBusyOnes() {
        cluster.join("b", 1);
        long holder = cluster.submit("{name: p, resources: {slots: 4}, run: x}");
        long job = cluster.submit("{name: p, retries: 1, retry_delay: 0, run: x}");
        cluster.fail(job, 0, 1);

        assertThat(cluster.places(holder)).isOne();
        assertThat(cluster.waitingFor(job))
                .isEqualTo("task 0 waits a moment for another worker than b, where it failed");
    }
}
