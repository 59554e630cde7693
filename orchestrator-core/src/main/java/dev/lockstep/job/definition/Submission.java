package dev.lockstep.job.definition;

import dev.lockstep.value.Bytes;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that is stored for a job before it starts.
 *
 * @param items by phase, for each whose fan-out is {@link FanOut.Listed}: its items, each ended by a NUL
 * @param files a tar.gz archive of the job's {@code files}, or empty if it has none or they are large
 * @param uploads the files in the job's folder that go to agents rather than to ZooKeeper, under the name {@link
 *     #LARGE_FILES} or {@link #eachFileOf}
 * @param source the job file's text, in UTF-8
 * @param base a stored bundle that has the files and the items which this lacks
 */
public record Submission(
        JobSpec spec,
        Map<String, Bytes> items,
        Bytes files,
        Map<String, Upload> uploads,
        Bytes source,
        @Nullable Base base) {
    public static final String LARGE_FILES = "files";

    /** Its {@code bytes} count towards the budget of each job that keeps it stored. */
    public record Base(String token, long bytes) {}

    /**
     * Files and folders, which have not been read yet.
     *
     * @param names relative to the job's folder, in the order of their bytes, each ended by a NUL
     */
    public record Upload(Bytes names, long bytes) {}

    public static String eachFileOf(String phase) {
        return "each." + phase;
    }
}
