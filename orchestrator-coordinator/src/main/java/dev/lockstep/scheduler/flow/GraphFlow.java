package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.Condition;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.GraphRecord;
import dev.lockstep.job.state.GraphState;
import dev.lockstep.job.state.GraphState.Ready;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobRecord.Cursor;
import dev.lockstep.job.state.JobRecord.JobAbort;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves a job that is a graph: it opens, holds or skips each phase whose needs are met. An object makes one step. */
final class GraphFlow {
    /** Of phases and of the inputs that they name. Working out what is ready visits every phase, so a step takes many. */
    private static final int NAMES_PER_STEP = 64;

    private static final int DROPPED_AT_ONCE = 500;
    private static final int NEEDS_LOGGED = 100;

    private final LiveJob job;
    private final JobSpec spec;
    private final DecisionContext at;
    private final List<Change> changes = new ArrayList<>();
    private Cursor cursor;
    private GraphRecord graph;
    private int opened;
    private int names;
    private boolean searched;

    private GraphFlow(LiveJob job, DecisionContext at) {
        this.job = job;
        this.spec = at.spec(job);
        this.at = at;
        this.cursor = job.record().cursor();
        this.graph = requireNonNull(job.record().graph());
    }

    static Step next(LiveJob job, DecisionContext at) {
        if (!requireNonNull(job.record().graph()).toDrop().isEmpty()) {
            return new GraphFlow(job, at).dropRuns();
        }
        GraphState state = at.graphState(job);
        if (state.ended()) {
            return JobFlow.finish(job, withFailure(job, state), at);
        }
        return state.ready().isEmpty()
                ? Step.NONE
                : new GraphFlow(job, at).handle(state.ready()).or(() -> pauseIfIdle(job));
    }

    /** Logs what the first phases that cannot open yet wait for. */
    static Step describeNeeds(LiveJob job, DecisionContext at) {
        GraphState state = at.graphState(job);
        JobSpec spec = at.spec(job);
        return Step.of(Stream.concat(
                        spec.phases().stream().map(PhaseSpec::name),
                        spec.loops().stream().map(Loop::name))
                .filter(name -> !state.waitsFor(name).isEmpty())
                .limit(NEEDS_LOGGED)
                .map(name -> Change.Note.of(job.id(), name, "waits for " + Text.some(state.waitsFor(name))))
                .toList());
    }

    /** Lets the phases that wait at their {@code pause_before} open, unless the user only ends a pause of running work. */
    static JobRecord resumed(LiveJob job) {
        JobRecord record = job.record().withState(StoredJobState.RUNNING);
        GraphRecord graph = record.graph();
        return graph == null || (job.paused() && !job.open().isEmpty())
                ? record
                : record.withGraph(
                        graph.withApproved(graph.approved().plus(graph.held())).withHeld(IndexSet.EMPTY));
    }

    private static Step pauseIfIdle(LiveJob job) {
        return job.open().isEmpty()
                        && !requireNonNull(job.record().graph()).held().isEmpty()
                ? job.save(job.record().withState(StoredJobState.PAUSED))
                : Step.NONE;
    }

    /** A branch that fails stops no other, so its failure becomes the job's only now. A cancelled job's clean-up cannot fail it. */
    private static JobRecord withFailure(LiveJob job, GraphState state) {
        JobRecord record = job.record();
        return state.failure()
                .filter(failure -> record.abort() == null
                        || job.latest(failure.name())
                                .filter(run -> run.context().followsAbort())
                                .isEmpty())
                .map(failure -> record.withAbort(abortWith(failure, record)))
                .orElse(record);
    }

    /** The job's abort as it is seen from a phase that this failure leads to. */
    private static @Nullable JobAbort abortWith(GraphState.@Nullable Failure failure, JobRecord record) {
        JobAbort abort = record.abort();
        return failure == null || (abort != null && abort.failure() != null)
                ? abort
                : new JobAbort(failure.reason(), abort == null ? 0 : abort.cancels(), 0, 0);
    }

    private Step dropRuns() {
        IndexSet slice = graph.toDrop().lowest(DROPPED_AT_ONCE);
        slice.stream()
                .mapToObj(opening ->
                        job.ended().get(new RunId(job.number(), opening)).orElseThrow())
                .forEach(run -> {
                    cursor = cursor.afterAttempts(
                            run.phase(),
                            spec.positionOf(run.phase()),
                            run.backlog().topAttempt());
                    changes.add(new Change.DropRun(run.runId()));
                });
        graph = graph.withToDrop(graph.toDrop().minus(slice));
        return step();
    }

    private Step handle(List<Ready> ready) {
        for (int next = 0; next < ready.size() && names < NAMES_PER_STEP && !searched; next++) {
            handle(ready.get(next));
        }
        return searched ? step().endingTurn() : step();
    }

    private Step step() {
        return Step.of(changes).plus(job.save(job.record().withCursor(cursor).withGraph(graph)));
    }

    private void handle(Ready ready) {
        PhaseSpec phase = spec.phases().get(ready.position());
        JobAbort abort = abortWith(ready.failure(), job.record());
        if (ready.earlier() != null) {
            // Its conditions were met when it first opened. It must not count as clean-up, whose results a retry drops.
            if (mayOpen()) {
                open(ready, null);
            }
        } else if (!JobFlow.runsAfter(abort, phase.when())) {
            skip(ready, abort, whyNot(abort, ready.failure()));
        } else if (followed(phase)
                .filter(run -> run.stage() == PhaseRun.Stage.SKIPPED && run.total() == 0)
                .isPresent()) {
            skip(ready, abort, "it follows " + phase.followed().orElseThrow() + ", which was skipped");
        } else if (mayOpen() && meetsCondition(ready, phase.condition(), abort)) {
            if (isHeld(ready, phase)) {
                hold(ready, phase);
            } else {
                open(ready, abort);
            }
        }
    }

    private static String whyNot(@Nullable JobAbort abort, GraphState.@Nullable Failure failure) {
        if (abort == null) {
            return "it has when: failure, and nothing that leads to it failed";
        }
        if (abort.cancels() > 0) {
            return "the job was cancelled";
        }
        return failure == null ? requireNonNull(abort.failure()) : failure.name() + " failed";
    }

    /** Every open phase has a barrier, and the list of them all must fit in one reply. A job can always have one. */
    private boolean mayOpen() {
        int own = job.open().size() + opened;
        return !job.paused()
                && (own == 0
                        || (own < Limits.OPEN_PHASES
                                && at.state().jobs().openPhases() + opened < Limits.OPEN_PHASES_IN_CLUSTER));
    }

    /** If not, the phase is skipped, or else the search for its line goes on in a later turn. */
    private boolean meetsCondition(Ready ready, @Nullable Condition condition, @Nullable JobAbort abort) {
        if (condition == null
                || graph.held().contains(ready.position())
                || graph.approved().contains(ready.position())) {
            return true;
        }
        PhaseRun source = job.ended()
                .latest(condition.phase())
                .filter(run -> run.counts().output().items() > 0)
                .orElse(null);
        if (source == null) {
            skip(ready, abort, "the output of " + condition.phase() + " is blank");
            return false;
        }
        if (condition.line() == null) {
            return true;
        }
        searched = true;
        if (!at.pendingResults().apply(source.runId()).isEmpty()) {
            return false;
        }
        GraphRecord.LineSearch search = graph.search();
        int bucket = search != null && search.position() == ready.position() ? search.bucket() : 0;
        graph = graph.withSearch(null);
        if (at.archive().hasLine(source, bucket, condition.line())) {
            return true;
        }
        if ((bucket + 1) * TaskResult.BUCKET_TASKS < source.total()) {
            graph = graph.withSearch(new GraphRecord.LineSearch(ready.position(), bucket + 1));
        } else {
            skip(
                    ready,
                    abort,
                    "the output of " + condition.phase() + " has no line "
                            + Text.shellWord(Text.abbreviate(condition.line(), 100)));
        }
        return false;
    }

    private boolean isHeld(Ready ready, PhaseSpec phase) {
        return phase.placement().pauseBefore()
                && !graph.approved().contains(ready.position())
                && !JobFlow.isCancelled(job.record());
    }

    private void hold(Ready ready, PhaseSpec phase) {
        if (!graph.held().contains(ready.position())) {
            graph = graph.withHeld(graph.held().plus(IndexSet.of(ready.position())));
            changes.add(Change.Note.of(job.id(), phase.name(), "waits at its pause_before"));
            names++;
        }
    }

    private void open(Ready ready, @Nullable JobAbort abort) {
        PhaseSpec phase = spec.phases().get(ready.position());
        PhaseRun earlier = ready.earlier();
        changes.addAll(opening(ready, abort)
                .open(job.ended(), earlier, followed(phase).orElse(null))
                .changes());
        if (earlier != null) {
            graph = graph.withToReopen(
                    graph.toReopen().minus(IndexSet.of(earlier.runId().firstOpening())));
        }
        opened++;
        names += phase.inputs().size();
    }

    private void skip(Ready ready, @Nullable JobAbort abort, String reason) {
        changes.addAll(opening(ready, abort).skip(job.ended(), reason).changes());
    }

    /** Gives the phase the job's next opening, and forgets what was noted about it while it was ready. */
    private PhaseOpening opening(Ready ready, @Nullable JobAbort abort) {
        IndexSet position = IndexSet.of(ready.position());
        GraphRecord.LineSearch search = graph.search();
        graph = graph.withHeld(graph.held().minus(position))
                .withApproved(graph.approved().minus(position))
                .withSearch(search != null && search.position() == ready.position() ? null : search);
        cursor = cursor.opened();
        names++;
        return new PhaseOpening(
                job.record().withCursor(cursor), spec, ready.position(), ready.round(), abort, at.now());
    }

    private Optional<PhaseRun> followed(PhaseSpec phase) {
        return phase.followed().flatMap(job::latest);
    }
}
