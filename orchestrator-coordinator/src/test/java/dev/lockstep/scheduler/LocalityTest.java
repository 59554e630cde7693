package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.Backlog;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.value.Limits;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LocalityTest {
    private static final long LARGE = 256 * Limits.KIB;
    private static final String MAKE = "{name: make, each_worker: true, artifacts: true, run: x}, ";

    private final SchedulerFixture cluster = new SchedulerFixture();

    private void join(int slots, String... names) {
        List.of(names).forEach(name -> cluster.join(name, slots));
    }

    /** Each worker in turn makes so many large files. */
    private long makeAndUse(String useKeys, int... files) {
        long job = cluster.submit(MAKE + "{name: use, " + useKeys + ", run: x}");
        IntStream.range(0, files.length).forEach(task -> cluster.make(job, "make" + task, files[task], LARGE));
        return job;
    }

    @Test
    void aFilesTaskGoesToTheWorkerThatMadeIt() {
        join(4, "a", "b", "c");
        assertThat(cluster.offered(makeAndUse("each_file_from: make", 0, 1, 3)))
                .containsExactly("0@b", "1@c", "2@c", "3@c");
    }

    @Test
    void smallFilesAreNotWorthIt() {
        join(4, "a", "b");
        long job = cluster.submit(MAKE + "{name: use, each_file_from: make, run: x}");
        cluster.make(job, "make0", 0, 0);
        cluster.make(job, "make1", 4, LARGE - 1);

        assertThat(cluster.offered(job)).containsExactly("0@a", "1@a", "2@b", "3@b");
    }

    @Test
    void noSlotIdlesAndAWorkerTakesItsOwnTasksBeforeThoseOfOthers() {
        join(2, "a", "b", "c");
        assertThat(cluster.offered(makeAndUse("each_file_from: make", 6, 1, 0)))
                .hasSize(6)
                .contains("0@a", "1@a", "6@b");
    }

    @Test
    void aTaskDoesNotWaitForAWorkerThatHasGone() {
        join(2, "a", "b");
        long job = makeAndUse("each_file_from: make, pause_before: true", 1, 1);
        cluster.lose("a");
        cluster.ask(new Request.Resume(job));

        assertThat(cluster.offered(job)).containsExactly("0@b", "1@b");
    }

    @Test
    void aPreferenceDoesNotOverrideTheLimitOfAWorker() {
        join(4, "a", "b");
        assertThat(cluster.offered(makeAndUse("each_file_from: make, per_worker: 1", 0, 4)))
                .containsExactly("0@b", "1@a");
    }

    @Test
    void aReaderOfAllFilesGoesToTheWorkerThatMadeMost() {
        join(2, "a", "b", "c");
        assertThat(cluster.offered(makeAndUse("inputs: make", 1, 3, 2))).containsExactly("0@b");
    }

    @Test
    void itStillDoesWhenItsPhaseIsRetried() {
        join(2, "a", "b", "c");
        long job = makeAndUse("inputs: make, count: 2", 1, 3, 2);
        cluster.succeed(job, "use0");
        cluster.fail(job, "use1");
        cluster.ask(new Request.Retry(job, null, false));

        assertThat(cluster.offered(job)).containsExactly("1@b");
    }

    @Test
    void aFollowerGoesToItsPartnersWorkerThoughAnotherHasMoreRoom() {
        cluster.join("a", 8);
        cluster.join("b", 1);
        long job = cluster.submit(MAKE + "{name: use, follows: make, run: x}");
        cluster.make(job, "make0", 1, LARGE);
        cluster.succeed(job, "use0");
        cluster.make(job, "make1", 1, LARGE);

        assertThat(cluster.offered(job)).containsExactly("1@b");
    }

    @Test
    void aTaskThatMustRunAgainIsNotPutBehindThoseThatPreferTheWorker() {
        join(1, "a");
        long job = makeAndUse("each_file_from: make, retries: 1, retry_delay: 0s", 3);
        cluster.fail(job, "use0");

        assertThat(cluster.tasks(job)).containsExactly("use0");
    }

    @Test
    void largeTasksReserveOneWorkerHoweverManyTheyPrefer() {
        join(3, "a", "b", "c");
        long job = makeAndUse("each_file_from: make, resources: {slots: 2}", 2, 2, 2);
        assertThat(cluster.places(job)).isEqualTo(3);

        long small = cluster.submitFile("{priority: -1, phases: [{name: small, count: 9, run: x}]}");
        assertThat(cluster.places(small)).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"each_file_from, 4000, 25", "follows, 10000, 1"})
    void aLargePhaseOnManyWorkersKeepsASmallBacklogAndDeepOffers(String key, int makers, int filesEach) {
        IntStream.range(0, 50).forEach(worker -> cluster.join("w" + worker, 2));
        long job = cluster.submit(
                "{name: make, count: " + makers + ", artifacts: true, run: x}, {name: use, " + key + ": make, run: x}");
        IntSummaryStatistics queued = new IntSummaryStatistics();
        IntSummaryStatistics batches = new IntSummaryStatistics();
        IntSummaryStatistics offers = new IntSummaryStatistics();
        cluster.onStored = change -> {
            if (change instanceof Change.SavePhase saved && saved.run().phase().equals("use")) {
                Backlog backlog = saved.run().backlog();
                queued.accept(backlog.size());
                batches.accept(backlog.batches().size());
            } else if (change instanceof Change.MakeOffer made) {
                offers.accept(made.offer().tasks().size());
            }
        };

        Map<String, Integer> ran = cluster.endQuickly(
                job,
                (phase, index) -> cluster.outcome(index, true, null)
                        .withArtifacts(phase.equals("make") ? SchedulerFixture.files(filesEach, LARGE) : null));

        assertThat(ran).isEqualTo(Map.of("make", makers, "use", makers * filesEach));
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
        assertThat(queued.getMax()).isLessThanOrEqualTo(2 * TaskResult.BUCKET_TASKS);
        assertThat(batches.getMax()).isBetween(2, 50);
        assertThat(offers.getAverage()).as("tasks in an offer").isGreaterThan(8);
    }
}
