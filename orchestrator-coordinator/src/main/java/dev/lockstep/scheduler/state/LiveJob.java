package dev.lockstep.scheduler.state;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseGraph;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.GraphState;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredJobState;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A job that has not finished: its record, its open phases and its ended ones. */
public final class LiveJob {
    private final OpenPhases open = new OpenPhases();
    private final EndedRuns ended;
    private JobRecord record;
    private @Nullable PhaseGraph graph;

    /** Kept until something changes that it depends on, since working it out visits every phase. */
    private @Nullable GraphState graphState;

    LiveJob(JobRecord record, List<PhaseRun> ended) {
        this.record = record;
        this.ended = new EndedRuns(ended);
    }

    public JobRecord record() {
        return record;
    }

    public long number() {
        return record.number();
    }

    public String id() {
        return record.id();
    }

    public boolean paused() {
        return record.state() == StoredJobState.PAUSED;
    }

    public boolean isGraph() {
        return record.graph() != null;
    }

    public OpenPhases open() {
        return open;
    }

    public EndedRuns ended() {
        return ended;
    }

    /** The last run of a phase, whether it is open or has ended. */
    public Optional<PhaseRun> latest(String phase) {
        return open.named(phase).map(OpenPhase::run).or(() -> ended.latest(phase));
    }

    public boolean hasTasksToOffer() {
        return !paused() && !open.offering().isEmpty();
    }

    /** The job's priority, if it has tasks to offer. */
    public int priority() {
        return open.offering().iterator().next().rules().priority();
    }

    /** When it last got slots, if it has tasks to offer. */
    public long servedAt() {
        return record.graph() == null
                ? requireNonNull(record.current()).times().servedAt()
                : record.graph().servedAt();
    }

    GraphState graphState(Supplier<JobSpec> spec) {
        if (graph == null) {
            graph = PhaseGraph.of(spec.get());
        }
        if (graphState == null) {
            graphState = new GraphState(graph, record, this::latest);
        }
        return graphState;
    }

    /** The step that stores a new record of this job, or none if it is the same. */
    public Step save(JobRecord changed) {
        return changed.equals(record) ? Step.NONE : Step.of(new Change.SaveJob(changed));
    }

    public Change note(String text) {
        return new Change.Note(id(), text);
    }

    /** What the record says of phases is left as it is, since only the changes to phases alter that. */
    void update(JobRecord changed) {
        if (!Objects.equals(changed.abort(), record.abort())) {
            graphState = null;
        }
        boolean adjusted = !Objects.equals(changed.overrides(), record.overrides());
        record = isGraph() ? changed.withResultBytes(record.resultBytes()) : changed.withCurrent(record.current());
        if (adjusted) {
            open.all().forEach(OpenPhase::onOverrides);
        }
    }

    void onOpened(OpenPhase phase) {
        ended.remove(phase.run().runId());
        open.add(phase);
        record = isGraph() ? record : record.withCurrent(phase.run());
        graphState = null;
    }

    /** Returns the phase's state before. */
    PhaseRun onSaved(PhaseRun run) {
        PhaseRun before = open.update(run);
        record = isGraph()
                ? grownBy(run.counts().storedBytes() - before.counts().storedBytes())
                : record.withCurrent(run);
        if (run.stage() != before.stage()) {
            graphState = null;
        }
        return before;
    }

    void onClosed(PhaseRun run) {
        onSaved(run);
        open.remove(run.id());
        record = record.withCurrent(null);
        onEnded(run);
    }

    void onEnded(PhaseRun run) {
        ended.add(run);
        graphState = null;
    }

    void onDropped(RunId run) {
        long before = ended.storedBytes();
        ended.remove(run);
        record = isGraph() ? grownBy(ended.storedBytes() - before) : record;
        graphState = null;
    }

    private JobRecord grownBy(long bytes) {
        return record.withResultBytes(record.resultBytes() + bytes);
    }
}
