package dev.lockstep.job.state;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RunId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** What {@link Request.Revoke} may take back of a finished job: only what a retry would then run again. */
public final class Revocations {
    private final JobSpec spec;
    private final List<PhaseRun> runs;

    public Revocations(JobRecord job, Archive archive) {
        this.spec = archive.spec(job.header().bundle());
        this.runs = archive.storedRuns(job.number());
    }

    /** All of the job's runs, oldest first. */
    public List<PhaseRun> runs() {
        return runs;
    }

    /**
     * Whether a run's successes can be taken back. Of a loop only the last round can run again, and only while all that
     * it read is stored. To revoke in an earlier round would leave the next to run on a part of its input.
     */
    public boolean applyTo(PhaseRun run) {
        if (!run.stage().ended()) {
            return false;
        }
        Optional<Loop> loop = loopOf(run);
        if (loop.isEmpty()) {
            return true;
        }
        Set<RunId> stored = runs.stream().map(PhaseRun::runId).collect(Collectors.toSet());
        return runs.stream()
                .filter(other -> other.round() >= run.round() && loopOf(other).equals(loop))
                .allMatch(other -> other.round() == run.round()
                        && stored.containsAll(other.context().sources().values()));
    }

    private Optional<Loop> loopOf(PhaseRun run) {
        return spec.loopAt(spec.positionOf(run.phase()));
    }

    /** The runs with the numbers of tasks that they will have after these requests, which name only successes. */
    List<PhaseRun> runsAfter(List<Request.Revoke> requests) {
        Map<RunId, Integer> asked = new HashMap<>();
        requests.forEach(request -> asked.merge(request.run(), request.tasks().size(), Integer::sum));
        return runs.stream()
                .map(run -> after(run, asked.getOrDefault(run.runId(), 0)))
                .toList();
    }

    private PhaseRun after(PhaseRun run, int asked) {
        if (asked == 0 || !applyTo(run)) {
            return run;
        }
        TaskCounts counts = run.counts();
        return run.withCounts(counts.withSuccessesFailed(run.gang() == null ? asked : counts.succeeded()));
    }
}
