package dev.lockstep.job.state;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How many tasks have ended in each way, over every round of a loop. */
public record JobTotals(long succeeded, long failed, long cancelled, long skipped) {
    private static final JobTotals ZERO = new JobTotals(0, 0, 0, 0);

    public static JobTotals of(Collection<PhaseRun> runs) {
        JobTotals sum = ZERO;
        for (PhaseRun run : runs) {
            TaskCounts counts = run.counts();
            sum = sum.plus(new JobTotals(counts.succeeded(), counts.failed(), counts.stopped(), run.unsettled()))
                    .plus(run.earlierRounds());
        }
        return sum;
    }

    /** For a job that has ended: the tasks of phases that never opened count as skipped, where their number is known. */
    public static JobTotals ofFinished(Collection<PhaseRun> runs, JobSpec job) {
        Map<String, Integer> sizes = new HashMap<>();
        runs.stream()
                .filter(run -> run.total() > 0 || run.stage() != PhaseRun.Stage.SKIPPED)
                .forEach(run -> sizes.put(run.phase(), run.total()));
        long unopened = 0;
        for (PhaseSpec phase : job.phases()) {
            if (!sizes.containsKey(phase.name())) {
                int size = phase.followed()
                        .map(followed -> sizes.getOrDefault(followed, 0))
                        .orElseGet(() -> phase.knownTasks().orElse(0));
                sizes.put(phase.name(), size);
                unopened += size;
            }
        }
        return of(runs).plus(new JobTotals(0, 0, 0, unopened));
    }

    public JobTotals plus(@Nullable JobTotals other) {
        return other == null
                ? this
                : new JobTotals(
                        succeeded + other.succeeded,
                        failed + other.failed,
                        cancelled + other.cancelled,
                        skipped + other.skipped);
    }
}
