package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Invitation;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Output;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Versioned;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job can fail only itself. */
class IsolationTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @BeforeEach
    void joinWorker() {
        cluster.join("a", 4);
    }

    @Test
    void aDecisionThatThrowsFailsItsJobAndRunsItsCleanUp() {
        long broken = cluster.submit(
                "{name: p, run: x}, {name: q, same_worker_as: p, run: x}, {name: tidy, when: always, run: x}");
        long other = cluster.submit("{name: p, run: x}");
        cluster.resultsAreDamaged = true;

        assertThat(cluster.runToEnd(broken)).containsExactly("p0", "tidy0");
        cluster.runToEnd(other);

        assertThat(cluster.job(broken).abort().failure())
                .isEqualTo("the coordinator cannot go on with it: it is damaged");
        assertThat(cluster.job(other).state()).isEqualTo(StoredJobState.SUCCEEDED);

        cluster.resultsAreDamaged = false;
        cluster.ask(new Request.Retry(broken, null, false));
        assertThat(cluster.runToEnd(broken)).containsExactly("q0", "tidy0");
        assertThat(cluster.job(broken).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anExceptionCountsOnlyIfItsDecisionIsStored(boolean stored) {
        long job = cluster.submit("{name: p, run: x}, {name: q, same_worker_as: p, run: x}");
        cluster.resultsAreDamaged = true;
        cluster.onStored = change -> {
            if (change instanceof Change.StartPhase) {
                cluster.resultsAreDamaged = false;
                if (stored) {
                    cluster.scheduler.onCommitted();
                }
                cluster.scheduler.onDiscarded();
            }
        };

        cluster.runToEnd(job);

        assertThat(cluster.job(job).state()).isEqualTo(stored ? StoredJobState.FAILED : StoredJobState.SUCCEEDED);
    }

    @Test
    void aJobWhoseFileIsDamagedHasItsTasksStoppedAndCanBeDeleted() {
        long job = cluster.submit("{name: p, count: 2, run: x}");
        cluster.claimAll(job);
        cluster.damageFileOf(job);

        cluster.succeed(job, 0);
        assertThat(cluster.inFlight(job).invitations().values())
                .singleElement()
                .extracting(Invitation::stopReason)
                .asString()
                .endsWith("it is damaged");
        cluster.end(job, 1, Outcome.Kind.STOPPED, 1, null);
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
        assertThat(cluster.state.inFlight()).isEmpty();

        cluster.ask(new Request.Retry(job, null, false));
        assertThat(cluster.refusal).isEqualTo("the coordinator cannot do that to job job-1: it is damaged");
        cluster.ask(new Request.Delete(job));
        assertThat(cluster.state.job(job)).isEmpty();
    }

    @Test
    void aJobThatNeverRestsLeavesOthersTheirTurns() {
        JobHeader spinner = new JobHeader(
                1,
                "spin-1",
                "spin",
                cluster.bundle("phases: [{name: spin, repeat: 10000000, phases: [{name: p, count: 0, run: x}]}]"),
                cluster.now,
                null);
        JobHeader plain =
                new JobHeader(2, "job-2", "job", cluster.bundle("phases: [{name: p, run: x}]"), cluster.now, null);
        cluster.state.onLiveJob(JobRecord.submitted(spinner), List.of());
        cluster.state.onLiveJob(JobRecord.submitted(plain), List.of());

        cluster.decideOnce();

        assertThat(cluster.offered(2)).containsExactly("0@a");
        assertThat(cluster.inFlight(2).invitations()).hasSize(1);
        assertThat(cluster.job(1).cursor().round()).isBetween(1, 100);
    }

    @Test
    void aRetryOfThousandsOfPhasesGoesInSlicesAndRepeatsNoAttempt() {
        String rest = IntStream.range(0, 1_200)
                .mapToObj(n -> ", {name: p" + n + ", run: x}")
                .collect(Collectors.joining());
        long job = cluster.submit("{name: first, allow_failures: 1, run: x}" + rest);
        cluster.fail(job, 0, 1);
        cluster.runToEnd(job);

        cluster.state.onRequests(Map.of("token", Optional.of(new Request.Retry(job, null, false))));
        assertThat(cluster.decideOnce())
                .filteredOn(Change.DropRun.class::isInstance)
                .hasSize(500);
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
        cluster.decide();

        assertThat(cluster.job(job).cursor().firstAttempts()).hasSize(100);
        List<Integer> attempts = new ArrayList<>();
        while (!cluster.offers(job).isEmpty()) {
            attempts.add(cluster.offers(job).get(0).tries().attempt());
            cluster.succeedAll(job);
        }
        assertThat(attempts).hasSize(1_201).containsOnly(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "gang: true,", "on_lost: fail,"})
    void aPhaseThatKillsWorkersWhileItIsPreparedCountsItsLosses(String keys) {
        long job = cluster.submit("{name: p, " + keys + " run: x}");

        for (int loss = 0; loss < Limits.LOSSES; loss++) {
            assertThat(cluster.offered(job)).containsExactly("0@a");
            Offer offer = cluster.offers(job).get(0);
            cluster.inFlight(job)
                    .putOffer(new Versioned<>(
                            new Offer(offer.id(), "a", offer.tasks(), offer.tries(), offer.grant(), null, true), 1));
            cluster.lose("a");
            cluster.join("a", 4);
        }

        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
        assertThat(cluster.results(new RunId(job, 1), 0, 1).get(0).outcome().reason())
                .startsWith("worker a was lost while it prepared the phase; ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "gang: true,", "each_worker: true,"})
    void cleanRestartsAreNotHeldAgainstATaskButHaveALimit(String keys) {
        long job = cluster.submit("{name: p, " + keys + " run: x}");

        for (int restart = 1; restart <= Limits.INTERRUPTIONS; restart++) {
            assertThat(cluster.offers(job).get(0).tries().attempt()).isEqualTo(restart);
            cluster.claimAll(job);
            cluster.end(job, 0, Outcome.Kind.LOST, new Outcome.Failure(null, "worker a shut down", null, true), null);
        }

        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.FAILED);
    }

    @Test
    void aMaskedOutputNeverBecomesItems() {
        long job = cluster.submit("{name: list, run: x}, {name: load, items_from: list, run: x}");

        cluster.end(job, 0, Outcome.Kind.SUCCEEDED, null, new Output(Bytes.of("***.csv\n"), 0, 8, 1, false, true));

        assertThat(cluster.job(job).abort().failure())
                .startsWith("phase load failed: a secret was masked in the output of list");
    }

    @Test
    void eachWorkerSaysWhomItLeavesOut() {
        cluster.join("b", 1);
        cluster.state.onWorkers().setDrained(Set.of("b"));

        long job = cluster.submit("{name: p, each_worker: true, run: x}");

        assertThat(cluster.job(job).current().counts().warnings())
                .containsExactly(new TaskCounts.Warning("each_worker leaves out b (drained)", 0, 0));
    }
}
