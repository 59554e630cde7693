package dev.lockstep.coordinator;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.state.Archive;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.PhaseRules;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
            into.onLiveJob(job.withState(StoredJobState.RUNNING), List.of());
            into.onDamage(
                    job.number(), requireNonNull(requireNonNull(job.abort()).failure()), null);
        } else if (job.state().finished()) {
            into.onFinishedJob(job);
        } else {
            addLive(into, job);
        }
    }

    private void addLive(ClusterState into, JobRecord job) {
        List<PhaseRun> runs = new ArrayList<>();
        Map<String, PhaseRules> rules = new HashMap<>();
        if (job.cursor().openings() > (job.current() == null ? 0 : 1)) {
            guarded(into, job.number(), null, () -> runs.addAll(archive.storedRuns(job.number())));
        }
        Optional.ofNullable(job.current()).ifPresent(runs::add);
        guarded(
                into,
                job.number(),
                null,
                () -> runs.stream().filter(run -> !run.stage().ended()).forEach(run -> {
                    JobSpec spec = archive.spec(job.header().bundle());
                    rules.put(run.phase(), PhaseRules.of(spec, spec.positionOf(run.phase())));
                }));
        into.onLiveJob(job, runs, run -> rules.get(run.phase()));
    }

    /** Reads something of a job. If that fails, the job is damaged, and so is {@code node}. */
    static void guarded(ClusterState into, long job, @Nullable String node, Runnable read) {
        try {
            read.run();

        } catch (RuntimeException e) {
            into.onDamage(job, Causes.of("job number " + job, e), node);
        }
    }
}
