package dev.lockstep.agent;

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
 * A worker's decisions, for one registration. Events come in as calls, actions go out to the {@link Host}, and what
 * must be stored is drafted by {@link #draft}. It has no thread, no clock and no I/O; {@code now} is in milliseconds of
 * a monotonic clock.
 */
final class Worker {
    private static final String RETIRING = "it is shutting down";

    private final Host host;
    private final Map<PhaseId, WorkerPhase> phases = new LinkedHashMap<>();
    /** Offers that were read before their invitations. */
    private final Map<OfferId, Offer> early = new LinkedHashMap<>();

    private WorkerInfo stored;
    private @Nullable String trouble;
    private boolean retiring;

    Worker(WorkerInfo registered, Host host) {
        this.stored = registered;
        this.host = host;
    }

    void onInvitation(Versioned<Invitation> invitation, long now) {
        PhaseId phase = invitation.value().phase().id();
        WorkerPhase workerPhase = phases.computeIfAbsent(phase, id -> new WorkerPhase(stored, host, invitation));
        workerPhase.onInvitation(invitation);
        List.copyOf(early.values()).stream()
                .filter(offer -> offer.id().phase().equals(phase))
                .forEach(offer -> {
                    early.remove(offer.id());
                    workerPhase.onOffer(offer);
                });
        workerPhase.act(isAvailable(), now);
    }

    /** The phase has closed. Returns when this worker had left it, if it had been inside. */
    OptionalLong onUninvited(PhaseId phase) {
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
            early.put(offer.id(), offer);
        }
    }

    /** Tells a phase of an event, and acts on it. */
    void inPhase(PhaseId phase, Consumer<WorkerPhase> event, long now) {
        WorkerPhase workerPhase = phases.get(phase);
        if (workerPhase != null) {
            event.accept(workerPhase);
            workerPhase.act(isAvailable(), now);
        }
    }

    void onTrouble(@Nullable String trouble, long now) {
        this.trouble = trouble;
        phases.values().forEach(WorkerPhase::onPreparationAbandoned);
        onTime(now);
    }

    /** Takes nothing more, and stops what runs so that it can start elsewhere. */
    void retire(long now) {
        retiring = true;
        phases.values()
                .forEach(workerPhase ->
                        workerPhase.stopAll(Outcome.Kind.LOST, "worker " + stored.name() + " shut down"));
        onTime(now);
    }

    void onTime(long now) {
        phases.values().forEach(workerPhase -> workerPhase.act(isAvailable(), now));
    }

    private boolean isAvailable() {
        return !retiring && trouble == null;
    }

    private @Nullable String trouble() {
        return retiring ? RETIRING : trouble;
    }

    WorkerSession.Status status() {
        return new WorkerSession.Status(
                phases.values().stream().mapToInt(WorkerPhase::running).sum(),
                phases.values().stream().mapToInt(WorkerPhase::slotsInUse).sum(),
                phases.values().stream().allMatch(WorkerPhase::isSettled),
                trouble());
    }

    /** When there is next something to write or to hand back. */
    long dueAt() {
        long due = Objects.equals(stored.trouble(), trouble()) ? Long.MAX_VALUE : Long.MIN_VALUE;
        for (WorkerPhase workerPhase : phases.values()) {
            due = Math.min(due, workerPhase.dueAt(isAvailable()));
        }
        return due;
    }

    /** Everything that waits to be stored, whether or not it is due, as far as it fits in one transaction. */
    PendingTransaction draft(long now, long wallMillis) {
        PendingTransaction draft = new PendingTransaction();
        WorkerInfo current = stored.withTrouble(trouble());
        if (!current.equals(stored)) {
            draft.add(Workers.update(current), committedAt -> stored = current);
        }
        for (WorkerPhase workerPhase : phases.values()) {
            if (!draft.isFull()) {
                workerPhase.draft(draft, isAvailable(), now, wallMillis);
            }
        }
        return draft;
    }
}
