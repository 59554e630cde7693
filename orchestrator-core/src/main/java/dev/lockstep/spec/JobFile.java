package dev.lockstep.spec;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.syntax.InvalidJobFileException;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads job files, with {@code params} as set by {@code -p}. A wrong file throws {@link InvalidJobFileException} with
 * all its problems, and one that cannot be read at all a plain {@link RefusedException}.
 */
public final class JobFile {
    private JobFile() {}

    /** Gives {@code retry --file} the {@code -p} values of the run that it continues. */
    @FunctionalInterface
    public interface EarlierRun {
        EarlierRun NONE = name -> Map.of();

        Map<String, String> paramsOf(String jobName);
    }

    public static Submission read(Path file, Map<String, String> params) {
        return readWithWarnings(file, params, EarlierRun.NONE).submission();
    }

    /** Reads a stream, such as standard input, whose paths are relative to {@code folder}. */
    public static Submission read(InputStream in, String displayName, Path folder, Map<String, String> params) {
        return readWithWarnings(in, displayName, folder, params, EarlierRun.NONE)
                .submission();
    }

    public static Plan readWithWarnings(Path file, Map<String, String> params, EarlierRun earlier) {
        return open(file, params, earlier).complete();
    }

    public static Plan readWithWarnings(
            InputStream in, String displayName, Path folder, Map<String, String> params, EarlierRun earlier) {
        return open(in, displayName, folder, params, earlier).complete();
    }

    /** Reads a job that came from another host, and so may not name any file of this one. */
    public static Submission readDetached(InputStream in, String displayName, Map<String, String> params) {
        return open(in, displayName, null, params, EarlierRun.NONE).complete().submission();
    }

    /**
     * A job that is in the store.
     *
     * @param bundle the bundle that has its files
     */
    public record Stored(JobSpec spec, Bytes source, Submission.Base bundle) {}

    /** Reads a stored job's file again, with some parameters changed. Its files and their items stay as they were sent. */
    public static Submission reread(Stored job, Map<String, String> params) {
        JobSpec spec = job.spec();
        try {
            return new JobReader(
                            new ByteArrayInputStream(job.source().array()),
                            spec.name(),
                            spec.folder() == null ? null : Path.of(spec.folder()),
                            params,
                            name -> spec.givenParams(),
                            job)
                    .complete()
                    .submission();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Checks a file as {@link #read} does, except that required parameters may be missing. */
    public static Plan plan(Path file, Map<String, String> params) {
        return open(file, params, EarlierRun.NONE).plan();
    }

    public static Plan plan(InputStream in, String displayName, Path folder, Map<String, String> params) {
        return open(in, displayName, folder, params, EarlierRun.NONE).plan();
    }

    private static JobReader open(Path file, Map<String, String> params, EarlierRun earlier) {
        try (InputStream in = Files.newInputStream(file)) {
            // A pipe, as from <(generate), has no useful folder, so its paths are relative to the current one.
            Path folder = Files.isRegularFile(file)
                    ? requireNonNull(file.toAbsolutePath().getParent())
                    : Path.of("");
            return new JobReader(in, file.toString(), folder.toRealPath(), params, earlier);
        } catch (IOException e) {
            throw new RefusedException(Text.printable(FileErrors.cannotRead(file, e)), e);
        }
    }

    private static JobReader open(
            InputStream in, String name, @Nullable Path folder, Map<String, String> params, EarlierRun earlier) {
        try {
            return new JobReader(in, name, folder == null ? null : folder.toRealPath(), params, earlier);
        } catch (IOException e) {
            throw new RefusedException(Text.printable("cannot read " + name + ": " + FileErrors.reason(e)), e);
        }
    }
}
