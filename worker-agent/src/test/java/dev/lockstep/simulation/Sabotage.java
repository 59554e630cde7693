package dev.lockstep.simulation;

import dev.lockstep.connection.MemoryStore;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Mailboxes;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.IndexSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Safeguards that can be taken out of transactions on their way to the store, to show that the checker notices. */
enum Sabotage {
    NONE,
    NO_LEADER_FENCE,
    NO_WORKER_FENCE,
    NO_BARRIER_CHECK,
    /** A follower is offered its last tasks in place of those whose partners have succeeded. */
    NO_PARTNER_CHECK,
    /** The coordinator does not learn of any grace, and so does not wait for it. */
    NO_WAIT_FOR_GRACE;

    /** The fault that most often needs this safeguard. Half of the faults are then of its kind, so that few seeds are needed. */
    Optional<Faults> tellingFault() {
        return Optional.ofNullable(
                switch (this) {
                    case NONE, NO_PARTNER_CHECK -> null;
                    case NO_LEADER_FENCE -> Faults.DEPOSE_COORDINATOR;
                    case NO_WORKER_FENCE -> Faults.FREEZE_HOST;
                    case NO_BARRIER_CHECK -> Faults.DELAY_EVENTS;
                    case NO_WAIT_FOR_GRACE -> Faults.CUT;
                });
    }

    List<Op> apply(List<Op> operations, MemoryStore store) {
        return this == NONE
                ? operations
                : operations.stream()
                        .flatMap(operation -> replace(operation, store))
                        .toList();
    }

    private Stream<Op> replace(Op operation, MemoryStore store) {
        String path = operation.path();
        Stream<Op> kept = Stream.of(operation);
        return switch (this) {
            case NONE -> kept;
            case NO_LEADER_FENCE ->
                kept.filter(op ->
                        !path.equals(Layout.EPOCH) && !(op instanceof Op.Check && path.startsWith(Layout.ELECTION)));
            case NO_WORKER_FENCE -> kept.filter(op -> !(op instanceof Op.Update && path.startsWith(Layout.LEASES)));
            case NO_BARRIER_CHECK -> withoutBarrierCheck(operation, store);
            case NO_PARTNER_CHECK -> kept.map(op -> withoutPartnerCheck(op, store));
            case NO_WAIT_FOR_GRACE -> kept.map(Sabotage::withoutGrace);
        };
    }

    private static Stream<Op> withoutBarrierCheck(Op operation, MemoryStore store) {
        String path = operation.path();
        if (operation instanceof Op.Delete && Layout.parent(path).equals(Layout.BARRIERS)) {
            return Stream.concat(
                    Layout.below(path, store.children(path)).stream().map(Op::delete), Stream.of(operation));
        }
        return operation instanceof Op.Check && path.startsWith(Layout.BARRIERS) ? Stream.of() : Stream.of(operation);
    }

    private static Op withoutGrace(Op operation) {
        if (!(operation instanceof Op.Update update) || !isOffer(update.path())) {
            return operation;
        }
        Offer offer = Codec.decode(update.data(), Offer.class);
        return offer.claim() == null
                ? operation
                : new Op.Update(
                        update.path(),
                        Codec.encode(offer.withClaim(offer.claim().withGrace(null))),
                        update.version());
    }

    private static boolean isOffer(String path) {
        return path.startsWith(Layout.MAILBOXES) && Mailboxes.parse(path) instanceof Mailboxes.Offered;
    }

    private static Op withoutPartnerCheck(Op operation, MemoryStore store) {
        String path = operation.path();
        return operation instanceof Op.Create create && isOffer(path)
                ? Op.create(
                        path, Codec.encode(tooEarly(Codec.decode(new Node(create.data(), 0, 0), Offer.class), store)))
                : operation;
    }

    private static Offer tooEarly(Offer offer, MemoryStore store) {
        PhaseId phase = offer.id().phase();
        return Codec.decodeAll(List.of(store.read(Jobs.path(new RunId(phase.job(), phase.opening())))), PhaseRun.class)
                .stream()
                .filter(run -> run.context().followed() != null)
                .map(run -> offer.withTasks(
                        IndexSet.range(run.total() - offer.tasks().size(), run.total())))
                .findFirst()
                .orElse(offer);
    }
}
