package dev.lockstep.logs;

import dev.lockstep.value.Bytes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Answers a request from a worker's files. It takes no lock, so a slow reader never blocks a task. */
final class FileLogStream implements LogStream {
    private final LogRequest request;
    private final LogFiles files;
    private final IndexScan scan;
    private final Map<Long, Long> open = new HashMap<>();
    private @Nullable AttemptReader reader;

    private FileLogStream(LogRequest request, LogFiles files) throws IOException {
        this.request = request;
        this.files = files;
        this.scan = new IndexScan(files, request.query().keys(), request.cursor());
    }

    static LogStream open(Path agentFolder, LogRequest request) throws IOException {
        Path folder = JobLog.jobsFolder(agentFolder).resolve(request.job());
        if (!LogFiles.existIn(folder)) {
            return new Empty(null);
        }
        LogFiles files = LogFiles.forReading(folder);
        try {
            return new FileLogStream(request, files);
        } catch (IOException e) {
            files.close();
            throw e;
        }
    }

    @Override
    public @Nullable Fragment next() throws IOException {
        while (true) {
            AttemptReader attempt = reader == null ? nextAttempt() : reader;
            if (attempt == null) {
                return null;
            }
            IndexEntry entry = attempt.entry();
            Bytes bytes = attempt.hasMore() ? attempt.read() : Bytes.EMPTY;
            reader = attempt.hasMore() ? attempt : null;
            if (!entry.ended()) {
                open.put(entry.number(), attempt.position());
            }
            if (entry.ended() || !bytes.isEmpty()) {
                return new Fragment(entry.key(), bytes, entry.ended() && reader == null);
            }
        }
    }

    private @Nullable AttemptReader nextAttempt() throws IOException {
        IndexEntry entry = scan.next();
        if (entry == null) {
            return null;
        }
        AttemptReader attempt =
                new AttemptReader(files, entry, request.cursor().open().getOrDefault(entry.number(), 0L));
        Integer tail = request.query().tail();
        if (tail != null) {
            attempt.skipToLastLines(tail);
        }
        return attempt;
    }

    @Override
    public LogCursor cursor() {
        return new LogCursor(scan.size(), open);
    }

    @Override
    public void close() throws IOException {
        files.close();
    }
}
