package dev.lockstep.workspace;

import dev.lockstep.job.Items;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.logs.JobLog;
import java.nio.file.Path;

/**
 * All that a phase's tasks need on this worker.
 *
 * @param home where the job's {@code files} are, and where tasks start unless they have a {@code workdir}
 */
public record ReadyPhase(JobSpec job, PhaseSpec spec, Items items, Path home, PhaseFiles files, JobLog log) {}
