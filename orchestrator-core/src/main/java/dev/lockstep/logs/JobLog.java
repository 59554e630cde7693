package dev.lockstep.logs;

import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.store.Layout;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Writes the logs of one job on one worker. Whatever a task prints is handed to the operating system at once, so it
 * outlives a killed agent. Nothing touches the disk until a task prints.
 */
public final class JobLog {
    private final Path folder;
    private final long limit;

    /** The end of the last extent, which may lie past the end of the file. */
    private long allocated;

    /** Only one instance may write to a folder at a time. */
    public JobLog(Path folder, long limit) {
        this.folder = folder;
        this.limit = limit;
    }

    /** The folder that holds everything of one agent. */
    public static Path agentFolder(Path dataFolder, String worker) {
        return agentsFolder(dataFolder).resolve(Layout.escape(worker));
    }

    static Path agentsFolder(Path dataFolder) {
        return dataFolder.resolve("agents");
    }

    /** The parent of the jobs' folders, which are named by {@link JobHeader#folder}. */
    public static Path jobsFolder(Path agentFolder) {
        return agentFolder.resolve("jobs");
    }

    public static boolean isJobFolder(String name) {
        return name.matches("\\d{1,18}-\\d{1,18}");
    }

    /** The log of one attempt, for one thread at a time. */
    public OutputStream open(PhaseContext phase, AttemptId attempt) {
        return new AttemptStream(phase, attempt);
    }

    private synchronized long allocate(LogFiles files, long capacity) throws IOException {
        long offset = Math.max(allocated, files.dataBytes());
        files.writeLong(offset, capacity);
        allocated = offset + Extent.HEADER_BYTES + capacity;
        return offset;
    }

    private synchronized IndexEntry addEntry(LogFiles files, LogKey key, Extent first) throws IOException {
        IndexEntry entry = new IndexEntry(files.entries(), key, first.offset(), limit, 0, false);
        files.write(entry);
        return entry;
    }

    private final class AttemptStream extends OutputStream {
        private final PhaseContext phase;
        private final AttemptId attempt;
        private @Nullable LogFiles files;
        private @Nullable IndexEntry entry;
        private @Nullable Extent extent;
        private long written;

        AttemptStream(PhaseContext phase, AttemptId attempt) {
            this.phase = phase;
            this.attempt = attempt;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            for (int done = 0; done < length; ) {
                if (files == null) {
                    files = LogFiles.forWriting(folder);
                }
                if (extent == null || written == extent.end()) {
                    extent = extend(files, length - done);
                }
                if (entry == null) {
                    entry = addEntry(files, key(), extent);
                }
                int count = extent.contiguous(written, length - done);
                files.writeData(extent.offsetOf(written), bytes, from + done, count);
                done += count;
                written += count;
                files.write(entry.with(written, false));
            }
        }

        private LogKey key() {
            return new LogKey(
                    phase.runId().firstOpening(),
                    attempt.index(),
                    attempt.attempt(),
                    phase.round(),
                    LogKey.hash(phase.phase()));
        }

        private Extent extend(LogFiles files, int needed) throws IOException {
            long head = limit / 2;
            boolean ring = written == head;
            long capacity =
                    ring ? limit - head + Extent.SLACK_BYTES : Math.min(Math.max(needed, written), head - written);
            Extent next = new Extent(allocate(files, capacity), written, capacity, ring);
            if (extent != null) {
                files.writeLong(extent.linkOffset(), next.offset());
            }
            return next;
        }

        @Override
        public void close() throws IOException {
            try (LogFiles open = files) {
                if (open != null && entry != null) {
                    open.write(entry.with(written, true));
                }
            }
        }
    }
}
