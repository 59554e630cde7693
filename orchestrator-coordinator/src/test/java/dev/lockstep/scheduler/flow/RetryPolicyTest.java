package dev.lockstep.scheduler.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.RequestRefusal;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.SchedulerFixture;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RetryPolicyTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @BeforeEach
    void join() {
        cluster.join("a", 2);
    }

    @Test
    void doublesTheDelayUpToFiveMinutes() {
        assertThat(IntStream.of(0, 1, 8, 9, 999)
                        .mapToLong(failures -> RetryPolicy.delay(Duration.ofSeconds(1), failures)
                                .toSeconds()))
                .containsExactly(1L, 2L, 256L, 300L, 300L);
    }

    @Test
    void retriesAfterItsDelayOnAnotherWorker() {
        long job = cluster.submit("{name: p, retries: 1, retry_delay: 3s, run: x}");
        cluster.join("b", 1);
        cluster.fail(job, 0, 1);
        assertThat(cluster.offers(job)).isEmpty();

        cluster.pass(Duration.ofSeconds(3));

        assertThat(cluster.offered(job)).containsExactly("0@b");
        assertThat(cluster.offers(job).get(0).tries().attempt()).isEqualTo(2);
    }

    @Test
    void theReasonCountsTasksThatFailedAfterTheDecisiveOne() {
        long job = cluster.submit("{name: p, count: 2, run: x}");

        cluster.fail(job, 0, 1);
        cluster.fail(job, 1, 1);

        assertThat(cluster.job(job).abort().failure()).isEqualTo("phase p failed: 2 tasks failed");
    }

    @Test
    void aTaskThatIsLostWhileItsPhaseFailsDoesNotCountAsFailed() {
        long job = cluster.submit("{name: p, count: 2, run: x}");
        cluster.claimAll(job);
        cluster.fail(job, 0, 1);

        cluster.lose("a");

        assertThat(cluster.job(job).abort().failure()).isEqualTo("phase p failed: 1 task failed");
    }

    @Test
    void retriesOnlyTheListedExitCodes() {
        long job = cluster.submit("{name: p, retries: 5, retry_on: [75], run: x}");

        cluster.fail(job, 0, 1);

        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
    }

    @Test
    void startsNothingPastTheAllowanceButLetsRunningTasksFinish() {
        long job = cluster.submit("{name: p, count: 19, allow_failures: 10%, run: x}");
        cluster.fail(job, 0, 1);
        assertThat(cluster.offered(job)).containsExactly("1@a", "2@a");

        cluster.fail(job, 1, 1);
        assertThat(cluster.offered(job)).containsExactly("2@a");
        cluster.succeed(job, 2);

        assertThat(cluster.job(job).abort().failure())
                .isEqualTo("phase p failed: 2 tasks failed, and allow_failures is 1");
    }

    @Test
    void runsEveryTaskWithoutFailFast() {
        long job = cluster.submit("{name: p, count: 5, fail_fast: false, run: x}");

        cluster.fail(job, 0, 1);
        cluster.runToEnd(job);

        assertThat(cluster.storedRuns(job).get(0).counts().succeeded()).isEqualTo(4);
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
    }

    @Test
    void failsATaskAtItsThirdLossButCountsNoneBeforeItsClaim() {
        long job = cluster.submit("{name: p, run: x}");
        cluster.lose("a");
        for (int loss = 1; loss <= 3; loss++) {
            cluster.join("a", 2);
            assertThat(cluster.offers(job).get(0).tries().attempt()).isEqualTo(loss);
            cluster.claimAll(job);
            cluster.lose("a");
        }

        assertThat(cluster.results(new RunId(job, 1), 0, 1).get(0).outcome().reason())
                .contains("lost with its worker 3 times");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
    }

    @Test
    void keepsTasksOnTheirLastChanceApart() {
        long job = cluster.submit("{name: p, count: 2, run: x}");
        for (int loss = 1; loss <= 2; loss++) {
            cluster.claimAll(job);
            cluster.lose("a");
            cluster.join("a", 2);
        }

        assertThat(cluster.offered(job)).containsExactly("0@a");
    }

    @Test
    void restartsAWholeGangWhenOneMemberFails() {
        long job = cluster.submit("{name: p, gang: true, count: 2, retries: 1, retry_delay: 0, run: x}");
        cluster.claimAll(job);
        cluster.succeed(job, 0);

        cluster.fail(job, 1, 1);

        assertThat(cluster.offered(job)).containsExactly("0@a", "1@a");
        assertThat(cluster.job(job).current().counts().succeeded()).isZero();
    }

    @Test
    void blamesAGangsFailureOnALostWorkerThatIsNoticedLater() {
        cluster.join("b", 2);
        long job = cluster.submit("{name: p, gang: true, count: 2, run: x}");
        cluster.claimAll(job);
        cluster.fail(job, 0, 1);

        cluster.lose("b");

        assertThat(cluster.offered(job)).containsExactly("0@a", "1@a");
    }

    @Test
    void retryRunsWhatDidNotSucceedAndEveryLaterPhase() {
        long job = cluster.submit(
                "{name: one, run: x}, {name: two, count: 3, run: x}, {name: tidy, when: always, run: x}");
        cluster.succeedAll(job);
        cluster.fail(job, 0, 1);
        cluster.runToEnd(job);

        cluster.ask(new Request.Retry(job, null, false));

        assertThat(cluster.offered(job)).containsExactly("0@a", "2@a");
        cluster.succeedAll(job);
        assertThat(cluster.offers(job).get(0).tries().attempt()).isEqualTo(2);
        assertThat(cluster.runToEnd(job)).containsExactly("tidy0");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @Test
    void retryRefusesAChangedFanOutOnlyOfFinishedWork() {
        long job = cluster.submit("{name: one, run: x}, {name: two, run: x}");
        cluster.succeedAll(job);
        cluster.fail(job, 0, 1);

        Request first = new Request.Retry(
                job, cluster.bundle("phases: [{name: one, count: 2, run: x}, {name: two, run: x}]"), false);
        assertThat(RequestRefusal.of(first, cluster.job(job), cluster).orElseThrow())
                .startsWith("phase one has finished work");
        cluster.ask(new Request.Retry(
                job, cluster.bundle("phases: [{name: one, run: y}, {name: two, count: 2, run: y}]"), false));

        assertThat(cluster.offered(job)).containsExactly("0@a", "1@a");
    }

    @Test
    void retryRestartsAnAtMostOnceTaskOnlyByForce() {
        long job = cluster.submit("{name: publish, on_lost: fail, run: x}");
        cluster.claimAll(job);
        cluster.lose("a");
        cluster.join("a", 2);

        cluster.ask(new Request.Retry(job, null, false));
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
        cluster.ask(new Request.Retry(job, null, true));

        assertThat(cluster.offered(job)).containsExactly("0@a");
    }
}
