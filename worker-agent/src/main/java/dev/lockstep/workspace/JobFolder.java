package dev.lockstep.workspace;

import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.logs.JobLog;
import dev.lockstep.spec.ShippedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A job's folder on a worker, with its logs and its working folder. Each is created on demand and kept until the job is
 * deleted.
 */
public final class JobFolder {
    private final Path folder;
    private final JobLog log;
    private @Nullable String unpacked;

    JobFolder(Path folder, long logLimit) {
        this.folder = folder;
        this.log = new JobLog(folder, logLimit);
    }

    JobLog log() {
        return log;
    }

    /**
     * Returns the working folder, with the job's {@code files} unpacked in it. They are unpacked once per bundle, even
     * across restarts, so changes that tasks make to them are kept. The bundle changes only on a retry, when no task of
     * the job is running.
     */
    synchronized Path work(JobHeader job, JobSource source) throws IOException {
        Path work = folder.resolve("work");
        String token = job.bundle().token();
        if (!token.equals(unpacked)) {
            Path marker = folder.resolve("unpacked");
            if (!Files.exists(marker) || !Files.readString(marker).equals(token)) {
                ShippedFiles.unpack(source.files(job), work);
                Files.writeString(marker, token);
            }
            unpacked = token;
        }
        return work;
    }
}
