package dev.lockstep.agent;

import dev.lockstep.job.Invitation;
import dev.lockstep.job.Offer;
import dev.lockstep.job.OfferId;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.PhaseId;
import dev.lockstep.job.Versioned;
import dev.lockstep.job.WorkerInfo;
import dev.lockstep.store.Workers;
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
    private final Map<PhaseId, Stint> stints = new LinkedHashMap<>();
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
        Stint stint = stints.computeIfAbsent(phase, id -> new Stint(stored, host, invitation));
        stint.onInvitation(invitation);
        List.copyOf(early.values()).stream()
                .filter(offer -> offer.id().phase().equals(phase))
                .forEach(offer -> {
                    early.remove(offer.id());
                    stint.onOffer(offer);
                });
        stint.act(isAvailable(), now);
    }

    /** The phase has closed. Returns when this worker had left it, if it had been inside. */
    OptionalLong onUninvited(PhaseId phase) {
        Stint stint = stints.remove(phase);
        if (stint == null) {
            return OptionalLong.empty();
        }
        host.forget(phase);
        return stint.leftAt();
    }

    Set<PhaseId> phases() {
        return Set.copyOf(stints.keySet());
    }

    void onOffer(Offer offer, long now) {
        if (stints.containsKey(offer.id().phase())) {
            inPhase(offer.id().phase(), stint -> stint.onOffer(offer), now);
        } else {
            early.put(offer.id(), offer);
        }
    }

    /** Tells a phase of an event, and acts on it. */
    void inPhase(PhaseId phase, Consumer<Stint> event, long now) {
        Stint stint = stints.get(phase);
        if (stint != null) {
            event.accept(stint);
            stint.act(isAvailable(), now);
        }
    }

    void onTrouble(@Nullable String trouble, long now) {
        this.trouble = trouble;
        stints.values().forEach(Stint::onPreparationAbandoned);
        onTime(now);
    }

    /** Takes nothing more, and stops what runs so that it can start elsewhere. */
    void retire(long now) {
        retiring = true;
        stints.values().forEach(stint -> stint.stopAll(Outcome.Kind.LOST, "worker " + stored.name() + " shut down"));
        onTime(now);
    }

    void onTime(long now) {
        stints.values().forEach(stint -> stint.act(isAvailable(), now));
    }

    private boolean isAvailable() {
        return !retiring && trouble == null;
    }

    private @Nullable String trouble() {
        return retiring ? RETIRING : trouble;
    }

    Shift.Status status() {
        return new Shift.Status(
                stints.values().stream().mapToInt(Stint::running).sum(),
                stints.values().stream().mapToInt(Stint::slotsInUse).sum(),
                stints.values().stream().allMatch(Stint::isSettled),
                trouble());
    }

    /** When there is next something to write or to hand back. */
    long dueAt() {
        long due = Objects.equals(stored.trouble(), trouble()) ? Long.MAX_VALUE : Long.MIN_VALUE;
        for (Stint stint : stints.values()) {
            due = Math.min(due, stint.dueAt(isAvailable()));
        }
        return due;
    }

    /** Everything that waits to be stored, whether or not it is due, as far as it fits in one transaction. */
    Draft draft(long now, long wallMillis) {
        Draft draft = new Draft();
        WorkerInfo current = stored.withTrouble(trouble());
        if (!current.equals(stored)) {
            draft.add(Workers.update(current), committedAt -> stored = current);
        }
        for (Stint stint : stints.values()) {
            if (!draft.isFull()) {
                stint.draft(draft, isAvailable(), now, wallMillis);
            }
        }
        return draft;
    }
}
