package dev.lockstep.job.state;

import java.util.Collection;

/** The tasks of a job's phases that have ended. Of a loop, only the rounds that are kept count. */
public record JobTotals(long succeeded, long failed, long cancelled, long skipped) {
    public static JobTotals of(Collection<PhaseRun> runs) {
        return new JobTotals(
                runs.stream().mapToLong(run -> run.counts().succeeded()).sum(),
                runs.stream().mapToLong(run -> run.counts().failed()).sum(),
                runs.stream().mapToLong(run -> run.counts().stopped()).sum(),
                runs.stream().mapToLong(PhaseRun::unsettled).sum());
    }
}
