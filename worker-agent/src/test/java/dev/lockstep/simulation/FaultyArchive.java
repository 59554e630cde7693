package dev.lockstep.simulation;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.Archive;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskResult;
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
    public List<PhaseRun> storedRuns(long job) {
        return real.storedRuns(job);
    }

    @Override
    public List<PhaseId> barriers(long job) {
        return real.barriers(job);
    }

    @Override
    public Map<Integer, TaskResult> results(RunId run, int from, int to) {
        return real.results(run, from, to);
    }

    @Override
    public boolean hasLine(PhaseRun run, int bucket, String line) {
        return real.hasLine(run, bucket, line);
    }
}
