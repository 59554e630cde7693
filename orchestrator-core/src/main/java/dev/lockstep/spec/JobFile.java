package dev.lockstep.spec;

import dev.lockstep.job.RefusedException;
import dev.lockstep.job.Submission;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Map;

/** Reads job files. Every method throws {@link InvalidJobFileException} with all of a file's problems. */
@SuppressWarnings("DoNotCallSuggester")
public final class JobFile {
    private JobFile() {}

    /** Reads a file, with {@code params} as set by {@code -p}. */
    public static Submission read(Path file, Map<String, String> params) {
        throw new RefusedException("job files cannot be read yet");
    }

    /** Reads a stream, such as standard input, whose paths are relative to {@code folder}. */
    public static Submission read(InputStream in, String displayName, Path folder, Map<String, String> params) {
        throw new RefusedException("job files cannot be read yet");
    }

    /** Reads a job that came from another host, and so may not name any file of this one. */
    public static Submission readDetached(InputStream in, String displayName, Map<String, String> params) {
        throw new RefusedException("job files cannot be read yet");
    }
}
