package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.job.state.Transitions;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.Step;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Walks jobs at random through all that can happen to them: every transition of the tables occurs, and no other. */
class TransitionsTest {
    private static final List<String> JOBS = List.of(
            "{name: a, count: 2, retries: 1, retry_delay: 1h, wait_timeout: 1m, gate: g, lock: l, run: x}",
            "{name: a, count: 3, allow_failures: 1, lock: l, run: x}, {name: b, when: always, run: x}",
            "{name: a, count: 2, gang: true, retries: 1, retry_delay: 0s, run: x}",
            "{name: a, count: 0, run: x}",
            "{name: a, count: 0, pause_before: true, run: x}",
            "{name: a, count: 0, gate: g, run: x}, {name: b, min_workers: 2, wait_timeout: 1m, run: x}",
            "{name: a, lock: l, run: x}, {name: b, follows: a, gate: g, run: x}, {name: c, follows: a, lock: l, run: x},"
                    + " {name: d, follows: a, min_workers: 2, run: x}, {name: e, follows: a, run: x}",
            "{name: a, lock: l, run: x}, {name: b, needs: [], lock: l, wait_timeout: 1m, run: x}");

    private final Map<StoredJobState, Set<StoredJobState>> ofJobs = new HashMap<>();
    private final Map<Stage, Set<Stage>> ofPhases = new HashMap<>();
    private final Map<StoredTaskState, Set<StoredTaskState>> ofTasks = new HashMap<>();

    @Test
    void everyTransitionOfTheTablesOccursAndNoOther() {
        for (int seed = 0; seed < 400; seed++) {
            new Walk(new Random(seed)).run(JOBS.get(seed % JOBS.size()));
        }

        assertThat(ofJobs).isEqualTo(Transitions.JOB);
        assertThat(ofPhases).isEqualTo(Transitions.PHASE);
        assertThat(ofTasks).isEqualTo(Transitions.TASK);
    }

    @Test
    void aStepWithAnyOtherTransitionIsRefused() {
        SchedulerFixture cluster = new SchedulerFixture();
        long job = cluster.submit("{name: a, run: x}");
        JobRecord record = cluster.job(job);
        for (StoredJobState from : StoredJobState.values()) {
            for (StoredJobState to : StoredJobState.values()) {
                cluster.state.onFinishedJob(record.withState(from));
                assertThat(isAccepted(new Change.SaveJob(record.withState(to)), cluster))
                        .as(from + " to " + to)
                        .isEqualTo(from == to || Transitions.JOB.get(from).contains(to));
            }
        }
        for (Stage from : EnumSet.range(Stage.AT_GATE, Stage.RELEASED)) {
            for (Stage to : Stage.values()) {
                cluster.state.onLiveJob(record, List.of(record.current().withStage(from)), run -> null);
                assertThat(isAccepted(new Change.SavePhase(record.current().withStage(to)), cluster))
                        .as(from + " to " + to)
                        .isEqualTo(from == to || Transitions.PHASE.get(from).contains(to));
            }
        }
    }

    private static boolean isAccepted(Change change, SchedulerFixture cluster) {
        try {
            return !TransitionCheck.of(Step.of(change), cluster.state).isNone();
        } catch (IllegalStateException refused) {
            return false;
        }
    }

    /** One job's life. */
    private final class Walk {
        private static final long JOB = 1;

        private final SchedulerFixture cluster = new SchedulerFixture();
        private final Map<Object, Object> states = new HashMap<>(Map.of(JOB, StoredJobState.PENDING));
        private final Random random;

        Walk(Random random) {
            this.random = random;
        }

        void run(String phases) {
            cluster.onStored = this::onStored;
            cluster.join("w", 2);
            toggleGate();
            cluster.submit(phases);
            for (int events = 0; events < 30; events++) {
                cluster.claimAll(JOB);
                cluster.openPhases(JOB)
                        .forEach(phase -> phase.inFlight()
                                .offers()
                                .forEach(offer -> offer.tasks().stream()
                                        .forEach(index -> see(
                                                ofTasks,
                                                List.of(phase.run().runId(), index),
                                                StoredTaskState.RUNNING))));
                act();
            }
        }

        private void act() {
            List<String> tasks = cluster.tasks(JOB);
            switch (random.nextInt(tasks.isEmpty() ? 6 : 12)) {
                case 0 -> cluster.ask(new Request.Cancel(JOB));
                case 1 -> cluster.ask(new Request.Pause(JOB));
                case 2 -> cluster.ask(new Request.Resume(JOB));
                case 3 -> cluster.ask(new Request.Retry(JOB, null, false));
                case 4 -> cluster.pass(Duration.ofMinutes(2));
                case 5 -> toggleGate();
                default -> cluster.end(JOB, tasks.get(random.nextInt(tasks.size())), outcome(), null);
            }
        }

        private Outcome.Kind outcome() {
            return cluster.job(JOB).abort() != null && cluster.job(JOB).abort().cancels() > 1
                    ? Outcome.Kind.STOPPED
                    : random.nextBoolean() ? Outcome.Kind.SUCCEEDED : Outcome.Kind.FAILED;
        }

        private void toggleGate() {
            cluster.state.onClosedGates(random.nextBoolean() ? Set.of("g") : Set.of());
            cluster.decide();
        }

        private void onStored(Change change) {
            if (change instanceof Change.SaveJob saved) {
                see(ofJobs, JOB, saved.job().state());
            } else if (change instanceof Change.ReviveJob revived) {
                see(ofJobs, JOB, revived.job().state());
            } else if (change instanceof Change.StartPhase started) {
                see(started.run(), Set.of());
            } else if (change instanceof Change.SavePhase saved) {
                see(saved.run(), Set.of());
            } else if (change instanceof Change.EndPhase ended) {
                see(ended.run(), Set.of());
            } else if (change instanceof Change.AddResults added) {
                see(
                        added.run(),
                        added.results().stream()
                                .map(result -> result.outcome().index())
                                .collect(Collectors.toSet()));
            }
        }

        /** A task that is running stays so until it is {@code reported}. */
        private void see(PhaseRun run, Set<Integer> reported) {
            see(ofPhases, run.runId(), run.stage());
            Map<Integer, TaskResult> results = cluster.results(run.runId(), 0, run.total());
            for (int index = 0; index < run.total(); index++) {
                Object task = List.of(run.runId(), index);
                if (states.get(task) != StoredTaskState.RUNNING || reported.contains(index)) {
                    see(ofTasks, task, run.stateOf(results.get(index)));
                }
            }
        }

        @SuppressWarnings("unchecked")
        private <S> void see(Map<S, Set<S>> seen, Object subject, S state) {
            S before = (S) states.put(subject, state);
            if (before != null && before != state) {
                seen.computeIfAbsent(before, from -> new HashSet<>()).add(state);
            }
        }
    }
}
