package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.state.TaskResult;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PartnersTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @BeforeEach
    void joinWorkers() {
        List.of("a", "b", "c").forEach(name -> cluster.join(name, 10));
    }

    private long makeAndUse(String useKeys) {
        long job = cluster.submit(
                "{name: make, each_worker: true, allow_failures: 1, run: x}, {name: use, same_worker_as: make, run: x, "
                        + useKeys + "}");
        cluster.fail(job, 0, 1);
        cluster.end(job, 1, Outcome.Kind.SUCCEEDED, 0, "one\n\ntwo\n");
        cluster.end(job, 2, Outcome.Kind.SUCCEEDED, 0, "three\n");
        return job;
    }

    @Test
    void anItemRunsOnTheWorkerThatWroteItsLine() {
        assertThat(cluster.offered(makeAndUse("items_from: make"))).containsExactly("0@b", "1@b", "2@c");
    }

    @Test
    void soDoesEachOfItsMatrixCombinations() {
        assertThat(cluster.offered(makeAndUse("items_from: make, matrix: {SIZE: [s, l]}")))
                .containsExactly("0@b", "1@b", "2@b", "3@b", "4@c", "5@c");
    }

    @Test
    void linesAreCountedAcrossBucketsAndWindows() {
        int writers = TaskResult.BUCKET_TASKS + 50;
        long job = cluster.submit("{name: make, count: " + writers
                + ", run: x}, {name: use, items_from: make, same_worker_as: make, run: x}");
        Map<Integer, String> writerOf = new TreeMap<>();
        while (writerOf.size() < writers) {
            Offer offer = cluster.offers(job).get(0);
            int index = offer.tasks().first();
            writerOf.put(index, offer.worker());
            cluster.end(job, index, Outcome.Kind.SUCCEEDED, 0, index % 3 == 0 ? null : "x\n".repeat(index % 3 + 1));
        }
        List<String> expected = new ArrayList<>();
        writerOf.forEach(
                (index, worker) -> expected.addAll(Collections.nCopies(index % 3 == 0 ? 0 : index % 3 + 1, worker)));

        Map<Integer, String> userOf = new TreeMap<>();
        while (!cluster.offers(job).isEmpty()) {
            Offer offer = cluster.offers(job).get(0);
            userOf.put(offer.tasks().first(), offer.worker());
            cluster.succeed(job, offer.tasks().first());
        }

        assertThat(List.copyOf(userOf.values())).isEqualTo(expected);
    }

    @Test
    void aTaskWithNoPartnerMovesWhenItsWorkerIsLost() {
        long job = cluster.submit(
                "{name: make, run: x}, {name: list, run: x}, {name: use, items_from: list, same_worker_as: make, run: x}");
        String partner = cluster.offers(job).get(0).worker();
        cluster.succeedAll(job);
        cluster.endAll(job, Outcome.Kind.SUCCEEDED, "one\ntwo\n");
        cluster.claimAll(job);

        cluster.join("d", 1);
        List.of("a", "b", "c").forEach(cluster::lose);

        assertThat(cluster.offered(job)).containsExactly("1@d");
        cluster.succeedAll(job);
        assertThat(cluster.waitingFor(job)).isEqualTo("task 0 needs worker " + partner + ", which is not registered");
    }
}
