package dev.lockstep.job.state;

import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A user's retry of a finished job: its file before and after, its runs, and the rules that hold for every job. */
public final class RetryTerms {
    private final Request.Retry request;
    private final JobRecord job;
    private final JobSpec before;
    private final JobSpec after;
    private final Map<String, Integer> positionsBefore = new HashMap<>();
    private final Map<String, Integer> positionsAfter = new HashMap<>();
    private final List<PhaseRun> runs;

    public RetryTerms(Request.Retry request, JobRecord job, Archive archive) {
        this(request, job, archive, archive.storedRuns(job.number()));
    }

    /** The terms as they would be if the job had these runs. */
    RetryTerms(Request.Retry request, JobRecord job, Archive archive, List<PhaseRun> runs) {
        this.request = request;
        this.job = job;
        this.before = archive.spec(job.header().bundle());
        this.after = archive.spec(header().bundle());
        this.runs = runs;
        before.phases().forEach(phase -> positionsBefore.put(phase.name(), positionsBefore.size()));
        after.phases().forEach(phase -> positionsAfter.put(phase.name(), positionsAfter.size()));
    }

    public JobRecord job() {
        return job;
    }

    /** The job's header from now on, which names the corrected file if there is one. */
    public JobHeader header() {
        return request.corrected() == null ? job.header() : job.header().withBundle(request.corrected());
    }

    /** The job's file from now on. */
    public JobSpec spec() {
        return after;
    }

    JobSpec specBefore() {
        return before;
    }

    /** Oldest first. */
    public List<PhaseRun> runs() {
        return runs;
    }

    /** A job that has been a graph stays one, since its runs need not be in the order of its file. */
    public boolean isGraph() {
        return job.graph() != null || after.isGraph();
    }

    /** The place of a run's phase in the file that it ran under, or -1. */
    public int positionBefore(PhaseRun run) {
        return positionsBefore.getOrDefault(run.phase(), -1);
    }

    /** The place of a run's phase in the file from now on, or -1. */
    int positionAfter(PhaseRun run) {
        return positionsAfter.getOrDefault(run.phase(), -1);
    }

    /** Whether the phase still has the tasks that the run's results are of. */
    boolean hasSameTasks(PhaseRun run) {
        if (positionBefore(run) < 0 || positionAfter(run) < 0) {
            return false;
        }
        PhaseSpec was = before.phases().get(positionBefore(run));
        PhaseSpec is = after.phases().get(positionAfter(run));
        return identity(was.fanOut()).equals(identity(is.fanOut()))
                && was.matrix().equals(is.matrix())
                && was.placement().gang() == is.placement().gang()
                && (run.total() > 0 || run.stage() == PhaseRun.Stage.SUCCEEDED);
    }

    /** Named tasks are the same when their commands have been corrected, and items however they were found. */
    private static Object identity(FanOut fanOut) {
        if (fanOut instanceof FanOut.Listed listed) {
            return listed.digest();
        }
        return fanOut instanceof FanOut.Tasks named
                ? named.tasks().stream().map(FanOut.NamedTask::name).toList()
                : fanOut;
    }

    String nothingToRetry() {
        return "job " + job.id() + " has nothing to retry: every task succeeded";
    }

    static String mustKeepTasks(PhaseRun run) {
        return "phase " + run.phase() + " has finished work, so the corrected file must keep its place and its"
                + " fan-out; to change those, start a new job";
    }

    /** Why a run's tasks must not start again. If it is {@code reopened} only those would that did not succeed. */
    Optional<String> atMostOnce(PhaseRun run, boolean reopened) {
        boolean restarts = reopened
                ? run.counts().unsuccessful() + run.counts().stopped() > 0
                : run.backlog().offers() > 0;
        return restarts
                        && !request.force()
                        && positionBefore(run) >= 0
                        && before.phases().get(positionBefore(run)).failure().atMostOnce()
                ? Optional.of("phase " + run.phase()
                        + " has on_lost: fail, so it runs at most once; use --force to run it again")
                : Optional.empty();
    }
}
