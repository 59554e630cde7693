package dev.lockstep.job.protocol;

import dev.lockstep.value.Since;
import dev.lockstep.value.StoredAs;
import dev.lockstep.value.Withers;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a worker needs to know of an open phase, beyond the job's file.
 *
 * @param count the number of tasks; with {@code each_worker}, zero until the set of workers is fixed
 * @param sources the runs whose output it reads through {@code inputs} or {@code items_from}, by phase. A phase that
 *     is missing here has not run, and reads as empty.
 * @param jobState the value of {@code LOCKSTEP_JOB_STATE}
 * @param followed with {@code follows}, the run of the tasks' partners. It may still be open. {@code sources} then also
 *     has the run that the first phase of the chain took its items from.
 */
@Withers
public record PhaseContext(
        JobHeader job,
        PhaseId id,
        @StoredAs("run") RunId runId,
        String phase,
        int round,
        int count,
        Map<String, RunId> sources,
        String jobState,
        @Since(2) @Nullable RunId followed)
        implements PhaseContextBuilder.With {

    /** Whether the job had been cancelled, or it or a phase that leads here had failed, when this phase opened. */
    public boolean followsAbort() {
        return !jobState.equals("running");
    }

    /** How the log names the phase: {@code wordcount-7 count}, or after a loop's first round {@code kmeans-8 map#3}. */
    public String subject() {
        return job.id() + " " + phase + (round == 0 ? "" : "#" + round);
    }
}
