package dev.lockstep.workspace;

import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.logs.JobLog;
import dev.lockstep.spec.ShippedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What a worker keeps of one job until it is deleted: its logs and its own working folder, each made when needed. */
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
     * The working folder, with the job's {@code files}. They are unpacked once per bundle, across restarts too, so what
     * tasks make of them stays. A new bundle comes only with a retry, when nothing of the job runs.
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
