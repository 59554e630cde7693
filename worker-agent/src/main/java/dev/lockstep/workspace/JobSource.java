package dev.lockstep.workspace;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.value.Items;
import dev.lockstep.value.SpillBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.stream.Stream;

/** Supplies a worker with the definitions, files and results of jobs. Every method may block. */
public interface JobSource {
    JobSpec spec(JobHeader job);

    /** The archive of the job's {@code files}, fetched as it is read. */
    InputStream files(JobHeader job) throws IOException;

    /** The items of a phase that lists them in the job file. The result owns the buffer. */
    Items items(JobHeader job, String phase, SpillBuffer buffer) throws IOException;

    /**
     * The items in an ended phase's output, or none if it is no longer stored. The result owns the buffer.
     *
     * @param onMisread run if the rules of format 1 left a byte-order mark or a CR in some item
     */
    Items items(RunId run, SpillBuffer buffer, Runnable onMisread) throws IOException;

    /** The context of an ended phase, unless it is no longer kept. */
    Optional<PhaseContext> context(RunId run);

    void writeOutput(RunId run, OutputStream out) throws IOException;

    /** The last outcome of each task that failed permanently, in order of index. */
    Stream<Outcome> failures(RunId run);
}
