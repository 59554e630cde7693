package dev.lockstep.coordinator;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.state.Archive;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.PhaseRules;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds jobs to the state, with what decisions need beyond their records. What cannot be read harms only its own job. */
final class JobLoader {
    private final Archive archive;

    JobLoader(Archive archive) {
        this.archive = archive;
    }

    void add(ClusterState into, JobRecord job) {
        if (job.isStandIn() && job.status().endedAt() == 0) {
            // It may have had running tasks, so it counts as unfinished until they are known to have stopped.
            into.onLiveJob(job.withState(StoredJobState.RUNNING), null, List.of());
            into.onDamage(
                    job.number(), requireNonNull(requireNonNull(job.abort()).failure()), null);
        } else if (job.state().finished()) {
            into.onFinishedJob(job);
        } else if (!guarded(into, job.number(), null, () -> addLive(into, job))) {
            into.onLiveJob(job, null, List.of());
        }
    }

    private void addLive(ClusterState into, JobRecord job) {
        PhaseRules rules = null;
        if (job.current() != null) {
            JobSpec spec = archive.spec(job.header().bundle());
            rules = PhaseRules.of(spec, spec.phases().get(job.cursor().position()));
        }
        boolean hasHistory = job.cursor().openings() > (job.current() == null ? 0 : 1);
        into.onLiveJob(job, rules, hasHistory ? archive.endedRuns(job.number()) : List.of());
    }

    /** Reads something of a job, and says whether it could. If not, the job is damaged, and so is {@code node}. */
    static boolean guarded(ClusterState into, long job, @Nullable String node, Runnable read) {
        try {
            read.run();
            return true;
        } catch (RuntimeException e) {
            into.onDamage(job, Causes.of("job number " + job, e), node);
            return false;
        }
    }
}
