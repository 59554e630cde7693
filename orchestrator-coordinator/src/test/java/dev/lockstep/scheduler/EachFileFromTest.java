package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.value.Limits;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EachFileFromTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @BeforeEach
    void joinWorkers() {
        List.of("a", "b", "c").forEach(name -> cluster.join(name, 10));
    }

    /** The task on worker a fails, that on b makes two small files, and that on c one. */
    private long makeAndUse(String useKeys, String later) {
        long job = cluster.submit("{name: make, each_worker: true, allow_failures: 1, artifacts: true, run: x}, "
                + "{name: use, each_file_from: make, " + useKeys + "run: x}" + later);
        cluster.fail(job, "make0");
        cluster.make(job, "make1", 2, 1);
        cluster.make(job, "make2", 1, 1);
        return job;
    }

    @Test
    void eachFileHasATaskPerCombinationAndSoHasAFollower() {
        long job = makeAndUse("matrix: {SIZE: [s, l]}, ", ", {name: check, follows: use, run: x}");

        assertThat(cluster.run(job, "use").total()).isEqualTo(6);
        assertThat(cluster.run(job, "check").total()).isEqualTo(6);
        assertThat(cluster.succeedToEnd(job)).hasSize(12);
    }

    @Test
    void sameWorkerAsMeansTheWorkerThatMadeTheFile() {
        assertThat(cluster.offered(makeAndUse("same_worker_as: make, matrix: {SIZE: [s, l]}, ", "")))
                .containsExactly("0@b", "1@b", "2@b", "3@b", "4@c", "5@c");
    }

    @Test
    void linesOfOutputMakeNoTasks() {
        long job = cluster.submit("{name: make, artifacts: true, run: x}, {name: use, each_file_from: make, run: x}");
        cluster.end(job, "make0", Outcome.Kind.SUCCEEDED, "one\ntwo\n");

        assertThat(cluster.run(job, "use").total()).isZero();
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @Test
    void eachRoundCountsItsOwnFiles() {
        long job = cluster.submit("{name: loop, repeat: 2, phases: [{name: make, artifacts: true, run: x}, "
                + "{name: use, each_file_from: make, run: x}]}");
        cluster.make(job, "make0", 1, 1);
        cluster.succeed(job, "use0");
        cluster.make(job, "make0", 3, 1);

        assertThat(cluster.tasks(job)).containsExactly("use0", "use1", "use2");
    }

    @Test
    void theFilesOfAGangThatFailedDoNotCount() {
        long job = cluster.submit("{name: make, gang: true, count: 2, artifacts: true, run: x}, "
                + "{name: use, each_file_from: make, when: always, run: x}");
        cluster.claimAll(job);
        cluster.make(job, "make0", 2, 1);
        cluster.fail(job, "make1");

        assertThat(cluster.run(job, "use").total()).isZero();
    }

    @Test
    void norDoThoseOfAGangsEarlierStart() {
        long job = cluster.submit("{name: make, gang: true, count: 2, retries: 1, retry_delay: 0s, artifacts: true, "
                + "run: x}, {name: use, each_file_from: make, run: x}");
        cluster.claimAll(job);
        cluster.make(job, "make0", 5, 1);
        cluster.fail(job, "make1");
        cluster.claimAll(job);
        cluster.make(job, "make0", 1, 1);
        cluster.make(job, "make1", 1, 1);

        assertThat(cluster.run(job, "use").total()).isEqualTo(2);
    }

    @Test
    void tooManyFilesFailThePhase() {
        long job = cluster.submit("{name: make, count: 6, artifacts: true, run: x}, "
                + "{name: use, each_file_from: make, matrix: {SIZE: [s, l]}, run: x}");
        cluster.tasks(job).forEach(task -> cluster.make(job, task, Limits.FILE_SET_ENTRIES, Limits.MIB));

        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
        assertThat(cluster.run(job, "use").halt().reason()).startsWith("it has 12,000,000 tasks; the limit is");
    }
}
