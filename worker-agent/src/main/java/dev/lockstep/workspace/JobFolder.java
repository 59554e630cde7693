package dev.lockstep.workspace;

import com.google.common.base.Suppliers;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.util.concurrent.Striped;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.logs.JobLog;
import dev.lockstep.spec.ShippedFiles;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A job's folder on a worker, with its logs and its working folder. Each is created on demand and kept until the job is
 * deleted.
 */
public final class JobFolder {
    private static final int STAMPS_KEPT = 1_000;
    private static final int WAIT_MILLIS = 100;

    private final Path folder;
    private final JobLog log;
    private final Striped<Lock> writing = Striped.lazyWeakLock(Integer.MAX_VALUE / 2);

    /** The files of {@code each_file} as they were written, by bundle and name. */
    private final Supplier<Cache<List<String>, FileStamp>> provided = Suppliers.memoize(() ->
            CacheBuilder.newBuilder().maximumSize(STAMPS_KEPT).softValues().build());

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
        Path work = work();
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

    private Path work() {
        return folder.resolve("work");
    }

    /**
     * Adds {@code files} that were too large for the bundle to the working folder, once per bundle, as {@link #work} does.
     *
     * @param whileWaiting run several times a second while another attempt does this
     */
    public void addLargeFiles(JobHeader job, Runnable whileWaiting, FolderFiller filler) throws IOException {
        Path marker = folder.resolve("fetched");
        String token = job.bundle().token();
        Lock lock = lock("", whileWaiting);
        try {
            if (!Files.exists(marker) || !Files.readString(marker).equals(token)) {
                filler.fill(work());
                Files.writeString(marker, token);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Has one file put into the working folder, unless it is there as it was sent. */
    public void provide(JobHeader job, String name, Runnable whileWaiting, FolderFiller filler) throws IOException {
        List<String> key = List.of(job.bundle().token(), name);
        Lock lock = lock(name, whileWaiting);
        try {
            FileStamp stamp = provided.get().getIfPresent(key);
            if (stamp == null || !stamp.matches(work().resolve(name))) {
                filler.fill(work());
                provided.get().put(key, FileStamp.backdated(work().resolve(name)));
            }
        } finally {
            lock.unlock();
        }
    }

    private Lock lock(String name, Runnable whileWaiting) throws InterruptedIOException {
        Lock lock = writing.get(name);
        try {
            while (!lock.tryLock(WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
                whileWaiting.run();
            }
            return lock;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }
}
