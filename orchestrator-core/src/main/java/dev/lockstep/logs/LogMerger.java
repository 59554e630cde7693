package dev.lockstep.logs;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.logs.LogStream.Fragment;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Merges the workers' logs of one job in order, with one request per worker, and keeps a cursor for each. */
final class LogMerger implements AutoCloseable {
    private static final int MAX_CONCURRENT_REQUESTS = 16;
    private static final Duration FAILURE_BACKOFF = Duration.ofSeconds(3);

    private final String job;
    private final LogSink sink;
    private final Map<Long, String> phases = new HashMap<>();
    private final Map<String, LogCursor> cursors = new HashMap<>();
    private final Map<String, SourceFailure> failures = new HashMap<>();
    private final ExecutorService requests = Executors.newFixedThreadPool(
            MAX_CONCURRENT_REQUESTS,
            new ThreadFactoryBuilder().setNameFormat("logs-%d").setDaemon(true).build());

    private record SourceFailure(String reason, long atNanos) {}

    /** A worker's answer, and its next fragment. */
    private record Head(LogSource source, LogStream answer, Fragment fragment) {}

    LogMerger(JobHeader job, LogSink sink) {
        this.job = job.folder();
        this.sink = sink;
    }

    /** Log keys hold only a hash of the phase's name, so the names must be given before logs are delivered. */
    void addPhaseNames(JobSpec spec) {
        spec.phases().forEach(phase -> phases.put(LogKey.hash(phase.name()), phase.name()));
    }

    /** Why the last request to a worker failed, if it did. */
    Optional<String> failure(String worker) {
        return Optional.ofNullable(failures.get(worker)).map(SourceFailure::reason);
    }

    /** Whether a worker has failed so recently that asking again would only hold up the others. */
    boolean isBackingOff(LogSource source) {
        SourceFailure failure = failures.get(source.worker());
        return failure != null && System.nanoTime() - failure.atNanos() < FAILURE_BACKOFF.toNanos();
    }

    /**
     * Gives the sink what was printed since the last call. It throws only the sink's exceptions; a worker's failure is
     * recorded for {@link #failure}.
     */
    void deliver(List<LogSource> sources, LogQuery query) throws IOException {
        List<CompletableFuture<LogStream>> answers =
                sources.stream().map(source -> request(source, query)).toList();
        Queue<Head> heads =
                new PriorityQueue<>(Comparator.comparing(head -> head.fragment().key()));
        try {
            for (int at = 0; at < sources.size(); at++) {
                advance(sources.get(at), answers.get(at).join(), heads);
            }
            for (Head head = heads.poll(); head != null; head = heads.poll()) {
                LogKey key = head.fragment().key();
                // A retry's corrected file may have dropped the phase.
                String phase = phases.getOrDefault(key.phase(), "?");
                LogChunk.Origin origin = new LogChunk.Origin(
                        phase,
                        key.round(),
                        key.index(),
                        key.attempt(),
                        head.source().worker());
                sink.accept(new LogChunk(
                        origin, head.fragment().bytes(), head.fragment().last()));
                advance(head.source(), head.answer(), heads);
            }
        } finally {
            for (int at = 0; at < sources.size(); at++) {
                close(sources.get(at), answers.get(at).join());
            }
        }
    }

    private CompletableFuture<LogStream> request(LogSource source, LogQuery query) {
        LogRequest request = new LogRequest(job, query, cursors.getOrDefault(source.worker(), LogCursor.START));
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return source.open(request);
                    } catch (IOException e) {
                        return new LogStream.Empty(e);
                    }
                },
                requests);
    }

    private void advance(LogSource source, LogStream answer, Queue<Head> heads) {
        try {
            Fragment next = answer.next();
            if (next == null) {
                cursors.put(source.worker(), answer.cursor());
                failures.remove(source.worker());
            } else {
                heads.add(new Head(source, answer, next));
            }
        } catch (IOException e) {
            onFailure(source, e);
        }
    }

    private void close(LogSource source, LogStream answer) {
        try {
            answer.close();
        } catch (IOException e) {
            onFailure(source, e);
        }
    }

    private void onFailure(LogSource source, IOException failure) {
        String cause = failure instanceof EOFException ? "its answer broke off" : failure.getMessage();
        failures.put(source.worker(), new SourceFailure(source.address() + ": " + cause, System.nanoTime()));
    }

    @Override
    public void close() {
        requests.shutdownNow();
    }
}
