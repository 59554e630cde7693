package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Invitation;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.StoredJobState;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class JobFlowTest {
    private static final String WITH_CLEAN_UP =
            "{name: work, run: x}, {name: next, run: x}, {name: alert, when: failure, run: x}, {name: tidy, when:"
                    + " always, run: x}";

    private final SchedulerFixture cluster = new SchedulerFixture();

    @BeforeEach
    void join() {
        cluster.join("a", 2);
    }

    @Test
    void advancesOnlyWhenEveryWorkerHasLeft() {
        long job = cluster.submit("{name: one, run: x}, {name: two, run: x}");
        cluster.inFlight(job).setInside("a-1", true);

        cluster.succeed(job, 0);
        assertThat(cluster.job(job).current().phase()).isEqualTo("one");

        cluster.inFlight(job).setInside("a-1", false);
        cluster.decide();
        assertThat(cluster.job(job).current().phase()).isEqualTo("two");
    }

    @Test
    void doesNotTakeAnEmptyBarrierOfDeadWorkersForAFinishedPhase() {
        long job = cluster.submit("{name: one, run: x}, {name: two, run: x}");
        cluster.claimAll(job);

        cluster.lose("a");

        assertThat(cluster.job(job).current().phase()).isEqualTo("one");
        assertThat(cluster.waitingFor(job)).isEqualTo("needs a worker; none with slots is registered");
    }

    @Test
    void passesAnEmptyFanOutAtOnceWhateverItWouldWaitFor() {
        cluster.state.onClosedGates(Set.of("shut"));

        long job = cluster.submit("{name: none, items: [], gate: shut, min_workers: 9, run: x}");

        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @Test
    void countsItemsFromAnOutputTimesTheMatrix() {
        long job = cluster.submit("{name: list, run: x}, {name: each, items_from: list, matrix: {N: [1, 2]}, run: x}");

        cluster.endAll(job, Outcome.Kind.SUCCEEDED, "a\n\nb\n c");

        assertThat(cluster.job(job).current().total()).isEqualTo(6);
    }

    @Test
    void runsOnlyCleanUpAfterAFailure() {
        long job = cluster.submit(WITH_CLEAN_UP);

        cluster.fail(job, 0, 1);

        assertThat(cluster.job(job).current().context().jobState()).isEqualTo("failed");
        assertThat(cluster.runToEnd(job)).containsExactly("alert0", "tidy0");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
    }

    @Test
    void skipsFailurePhasesAfterSuccess() {
        assertThat(cluster.runToEnd(cluster.submit(WITH_CLEAN_UP))).containsExactly("work0", "next0", "tidy0");
    }

    @Test
    void stopsAlwaysPhasesOnlyAtTheSecondCancel() {
        long job = cluster.submit(WITH_CLEAN_UP);
        cluster.ask(new Request.Cancel(job));
        cluster.endAll(job, Outcome.Kind.STOPPED, null);
        assertThat(cluster.job(job).current().phase()).isEqualTo("tidy");
        assertThat(cluster.inFlight(job).invitations().values())
                .singleElement()
                .extracting(Invitation::stopReason)
                .isNull();

        cluster.ask(new Request.Cancel(job));

        assertThat(cluster.inFlight(job).invitations().values())
                .singleElement()
                .extracting(Invitation::stopReason)
                .isEqualTo("cancelled");
        cluster.endAll(job, Outcome.Kind.STOPPED, null);
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.CANCELLED);
    }

    @Test
    void aRetryGoesOnAfterAPhaseThatSucceededWhileItsJobWasCancelled() {
        long job = cluster.submit(
                "{name: loop, repeat: 2, phases: [{name: one, when: always, run: x}]}, {name: two, run: x}");
        cluster.ask(new Request.Cancel(job));
        assertThat(cluster.runToEnd(job)).containsExactly("one0");

        cluster.ask(new Request.Retry(job, null, false));

        assertThat(cluster.runToEnd(job)).containsExactly("one1", "two0");
    }

    @Test
    void aLoopThatRunsAgainRepeatsNoAttemptOfARoundThatIsNoLongerStored() {
        long job = cluster.submit("{name: p, count: 2, allow_failures: 1, run: x},"
                + " {name: l, repeat: 3, phases: [{name: q, retries: 1, retry_delay: 0s, run: x}]}");
        cluster.fail(job, "p0");
        cluster.succeed(job, "p1");
        cluster.fail(job, "q0");
        assertThat(cluster.succeedToEnd(job)).containsExactly("q0", "q0", "q0");

        cluster.ask(new Request.Retry(job, null, false));
        cluster.succeed(job, "p0");

        assertThat(cluster.offers(job)).map(offer -> offer.tries().attempt()).containsExactly(3);
    }

    @Test
    void anAtMostOnceGangWhoseMembersSucceededTooLateIsRetriedOnlyByForce() {
        long job = cluster.submit("{name: one, gang: true, count: 2, on_lost: fail, run: x}");
        cluster.claimAll(job);
        cluster.ask(new Request.Cancel(job));
        cluster.succeedAll(job);

        cluster.ask(new Request.Retry(job, null, false));
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.CANCELLED);

        cluster.ask(new Request.Retry(job, null, true));
        assertThat(cluster.runToEnd(job)).containsExactly("one0");
    }

    @Test
    void failsAtTheJobsTimeoutAndThenCleansUp() {
        long job = cluster.submitFile("{timeout: 1m, phases: [" + WITH_CLEAN_UP + "]}");
        assertThat(cluster.wakeAt).isEqualTo(cluster.now + 60_000);

        cluster.pass(Duration.ofMinutes(1));
        cluster.endAll(job, Outcome.Kind.STOPPED, null);

        assertThat(cluster.runToEnd(job)).containsExactly("alert0", "tidy0");
        assertThat(cluster.job(job).abort().failure()).isEqualTo("the job timed out after 1m");
    }

    @Test
    void pausesBeforeAPhaseUntilResumed() {
        long job = cluster.submit("{name: roll, pause_before: true, run: x}");
        assertThat(cluster.waitingFor(job)).startsWith("paused before phase roll");
        assertThat(cluster.offers(job)).isEmpty();

        cluster.ask(new Request.Resume(job));

        assertThat(cluster.runToEnd(job)).containsExactly("roll0");
    }

    @Test
    void keepsOnlyTheLastTwoRoundsOfALoop() {
        long job = cluster.submit(
                "{name: loop, repeat: 4, phases: [{name: map, run: x}, {name: fold, run: x}]}, {name: end, run: x}");

        assertThat(cluster.runToEnd(job))
                .containsExactly("map0", "fold0", "map1", "fold1", "map2", "fold2", "map3", "fold3", "end0");
        assertThat(cluster.storedRuns(job))
                .extracting(run -> run.phase() + run.round())
                .containsExactly("map2", "fold2", "map3", "fold3", "end0");
    }

    @Test
    void endsALoopAfterTheRoundThatSaysDone() {
        long job = cluster.submit(
                "{name: loop, repeat: 9, until: map, phases: [{name: map, run: x}, {name: fold, run: x}]}");

        cluster.endAll(job, Outcome.Kind.SUCCEEDED, "0.1\ndone\n");

        assertThat(cluster.runToEnd(job)).containsExactly("fold0");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @Test
    void failsALoopThatReachesItsLimitUnlessToldToContinue() {
        long strict = cluster.submit("{name: loop, repeat: 2, until: map, phases: [{name: map, run: x}]}");
        cluster.runToEnd(strict);
        long lenient = cluster.submit(
                "{name: loop, repeat: 2, until: map, on_limit: continue, phases: [{name: map, run: x}]}");
        cluster.runToEnd(lenient);

        assertThat(cluster.job(strict).abort().failure()).contains("limit of 2 rounds");
        assertThat(cluster.job(lenient).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @Test
    void servesALocksWaitersInOrderAndOnlyPastTheirGates() {
        cluster.state.onClosedGates(Set.of("shut"));
        long gated = cluster.submit("{name: p, gate: shut, lock: db, run: x}");
        long first = cluster.submit("{name: p, lock: db, run: x}");
        long second = cluster.submit("{name: p, lock: db, run: x}");
        assertThat(cluster.waitingFor(gated)).isEqualTo("gate shut is closed");
        cluster.state.onClosedGates(Set.of());
        cluster.decide();

        cluster.succeedAll(first);

        assertThat(cluster.offered(second)).hasSize(1);
        assertThat(cluster.waitingFor(gated)).isEqualTo("lock db is held by job job-" + second);
    }

    @Test
    void givesUpWaitingAtWaitTimeout() {
        long job = cluster.submit("{name: p, min_workers: 2, wait_timeout: 30s, run: x}");

        cluster.pass(Duration.ofSeconds(30));

        assertThat(cluster.job(job).abort().failure())
                .endsWith("gave up after waiting 30s: needs 2 workers; only 1 matches");
    }
}
