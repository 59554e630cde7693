package dev.lockstep.daemon;

import dev.lockstep.worker.WorkerSession;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The worker's current registration. {@link WorkerService} sets it, and the agent's other services read it. */
final class CurrentRegistration {
    private final CompletableFuture<Void> first = new CompletableFuture<>();
    private volatile @Nullable WorkerSession session;

    void onRegistered(WorkerSession started) {
        session = started;
        first.complete(null);
    }

    void onEnded() {
        session = null;
    }

    /** Empty while the worker is not registered. */
    Optional<WorkerSession> session() {
        return Optional.ofNullable(session);
    }

    /** Completes when the worker has registered for the first time. */
    CompletableFuture<Void> first() {
        return first;
    }
}
