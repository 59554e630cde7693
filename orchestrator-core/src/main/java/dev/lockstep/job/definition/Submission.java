package dev.lockstep.job.definition;

import dev.lockstep.value.Bytes;
import java.util.Map;

/**
 * Everything that is stored for a job before it starts.
 *
 * @param items by phase, for each whose fan-out is {@link FanOut.Listed}: its items, each ended by a NUL
 * @param files a tar.gz archive of the job's {@code files}, or empty
 */
public record Submission(JobSpec spec, Map<String, Bytes> items, Bytes files) {}
