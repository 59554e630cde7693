package dev.lockstep.simulation;

import dev.lockstep.job.Archive;
import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.PhaseId;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.RunId;
import dev.lockstep.job.TaskResult;
import java.util.List;
import java.util.Map;

/** Makes decisions about the jobs that a fault has picked throw, as a bug in a rule would. */
record FaultyArchive(World world, Archive real) implements Archive {
    @Override
    public JobSpec spec(JobHeader.Bundle bundle) {
        if (world.chance(world.throwing.getOrDefault(bundle.token(), 0.0))) {
            throw new IllegalStateException("a simulated bug");
        }
        return real.spec(bundle);
    }

    @Override
    public List<PhaseRun> endedRuns(long job) {
        return real.endedRuns(job);
    }

    @Override
    public List<PhaseId> barriers(long job) {
        return real.barriers(job);
    }

    @Override
    public Map<Integer, TaskResult> results(RunId run, int from, int to) {
        return real.results(run, from, to);
    }
}
