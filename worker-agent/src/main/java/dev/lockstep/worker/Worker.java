package dev.lockstep.worker;

import dev.lockstep.job.protocol.Invitation;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.OfferId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.Workers;
import dev.lockstep.value.Versioned;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A worker's decisions for one registration. Events arrive as method calls, actions go to the {@link Host}, and
 * {@link #nextTransaction} returns what must be stored. It has no thread, clock or I/O. Every {@code now} is in
 * milliseconds of a monotonic clock.
 */
final class Worker {
    private static final String SHUTTING_DOWN = "it is shutting down";

    private final Host host;
    private final Map<PhaseId, WorkerPhase> phases = new LinkedHashMap<>();
    /** Offers that were read before their invitations. */
    private final Map<OfferId, Offer> earlyOffers = new LinkedHashMap<>();

    private WorkerInfo stored;
    private @Nullable String problem;
    private boolean shuttingDown;

    Worker(WorkerInfo registered, Host host) {
        this.stored = registered;
        this.host = host;
    }

    void onInvitation(Versioned<Invitation> invitation, long now) {
        PhaseId phase = invitation.value().phase().id();
        WorkerPhase workerPhase = phases.computeIfAbsent(phase, id -> new WorkerPhase(stored, host, invitation));
        workerPhase.onInvitation(invitation);
        List.copyOf(earlyOffers.values()).stream()
                .filter(offer -> offer.id().phase().equals(phase))
                .forEach(offer -> {
                    earlyOffers.remove(offer.id());
                    workerPhase.onOffer(offer);
                });
        workerPhase.act(isAvailable(), now);
    }

    /**
     * Removes a phase whose invitation was deleted because it closed. Returns when the worker left its barrier, if it
     * did.
     */
    OptionalLong onPhaseClosed(PhaseId phase) {
        WorkerPhase workerPhase = phases.remove(phase);
        if (workerPhase == null) {
            return OptionalLong.empty();
        }
        host.forget(phase);
        return workerPhase.leftAt();
    }

    Set<PhaseId> phases() {
        return Set.copyOf(phases.keySet());
    }

    void onOffer(Offer offer, long now) {
        if (phases.containsKey(offer.id().phase())) {
            inPhase(offer.id().phase(), workerPhase -> workerPhase.onOffer(offer), now);
        } else {
            earlyOffers.put(offer.id(), offer);
        }
    }

    /** Applies an event to a phase, if the worker still has it, and then acts on the new state. */
    void inPhase(PhaseId phase, Consumer<WorkerPhase> event, long now) {
        WorkerPhase workerPhase = phases.get(phase);
        if (workerPhase != null) {
            event.accept(workerPhase);
            workerPhase.act(isAvailable(), now);
        }
    }

    void onHealthChanged(@Nullable String problem, long now) {
        this.problem = problem;
        phases.values().forEach(WorkerPhase::onPreparationAbandoned);
        onTime(now);
    }

    /** Claims no more offers, and stops the running tasks so that they can start on other workers. */
    void beginShutdown(long now) {
        shuttingDown = true;
        phases.values()
                .forEach(workerPhase ->
                        workerPhase.stopAll(Outcome.Kind.LOST, "worker " + stored.name() + " shut down"));
        onTime(now);
    }

    void onTime(long now) {
        phases.values().forEach(workerPhase -> workerPhase.act(isAvailable(), now));
    }

    private boolean isAvailable() {
        return !shuttingDown && problem == null;
    }

    /** Why the worker takes no tasks, or null if it does. */
    private @Nullable String unavailableReason() {
        return shuttingDown ? SHUTTING_DOWN : problem;
    }

    WorkerSession.Status status() {
        return new WorkerSession.Status(
                phases.values().stream().mapToInt(WorkerPhase::running).sum(),
                phases.values().stream().mapToInt(WorkerPhase::slotsInUse).sum(),
                phases.values().stream().allMatch(WorkerPhase::isAllReported),
                unavailableReason());
    }

    /** When the next write or hand-back is due: {@code Long.MIN_VALUE} for now, {@code MAX_VALUE} for never. */
    long dueAt() {
        long due = Objects.equals(stored.trouble(), unavailableReason()) ? Long.MAX_VALUE : Long.MIN_VALUE;
        for (WorkerPhase workerPhase : phases.values()) {
            due = Math.min(due, workerPhase.dueAt(isAvailable()));
        }
        return due;
    }

    /** Collects all pending writes, due or not, up to the size of one transaction. */
    PendingTransaction nextTransaction(long now, long wallMillis) {
        PendingTransaction transaction = new PendingTransaction();
        WorkerInfo current = stored.withTrouble(unavailableReason());
        if (!current.equals(stored)) {
            transaction.add(Workers.update(current), committedAt -> stored = current);
        }
        for (WorkerPhase workerPhase : phases.values()) {
            if (!transaction.isFull()) {
                workerPhase.addWrites(transaction, isAvailable(), now, wallMillis);
            }
        }
        return transaction;
    }
}
