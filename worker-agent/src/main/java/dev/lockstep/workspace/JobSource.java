package dev.lockstep.workspace;

import dev.lockstep.job.Bytes;
import dev.lockstep.job.Items;
import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.PhaseContext;
import dev.lockstep.job.RunId;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import java.util.stream.Stream;

/** Where a worker gets what its jobs hold. Every method may block. */
public interface JobSource {
    JobSpec spec(JobHeader job);

    /** The archive of the job's {@code files}. */
    Bytes files(JobHeader job);

    /** The items of a phase that lists them. */
    Items items(JobHeader job, String phase);

    /** The context of an ended phase, unless it is no longer kept. */
    Optional<PhaseContext> context(RunId run);

    void writeOutput(RunId run, OutputStream out) throws IOException;

    /** The last outcome of each task that failed for good, by index. */
    Stream<Outcome> failures(RunId run);
}
