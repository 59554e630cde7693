package dev.lockstep.job.state;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import java.util.List;
import java.util.Map;

/** Stored facts that no longer change and are too large to keep in memory, looked up when a decision needs them. */
public interface Archive {
    JobSpec spec(JobHeader.Bundle bundle);

    /** A job's phases that have ended and are still kept, and the open ones of a graph, oldest first. */
    List<PhaseRun> storedRuns(long job);

    /** The phases of a job whose barriers exist. */
    List<PhaseId> barriers(long job);

    /** The latest result of each task from {@code from} up to, but without, {@code to} that has one, by index. */
    Map<Integer, TaskResult> results(RunId run, int from, int to);

    /** Whether a task in one bucket of an ended phase's results wrote this line. */
    boolean hasLine(PhaseRun run, int bucket, String line);
}
