package dev.lockstep.store;

import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A place in a lock's queue: a sequential node named {@code lock~owner~number}. Phases and scripts share the queue,
 * and the lowest number holds the lock. All locks share one folder, so an unused one leaves nothing behind and
 * numbers never start over.
 *
 * @param owner letters, digits and dashes, unique to one acquisition; a phase's starts with {@link #PHASE}
 */
public record LockTicket(String lock, String owner, long number) {
    public static final String PHASE = "phase-";

    /**
     * The operation that joins a lock's queue.
     *
     * @param holder a description of the requester, shown to users
     */
    public static Op request(String lock, String owner, String holder, Op.Mode mode) {
        return new Op.Create(Layout.named(Layout.LOCKS, lock) + "~" + owner + "~", Bytes.of(holder), mode);
    }

    /** The tickets of all locks, oldest first. */
    public static List<LockTicket> readAll(Tree tree) {
        return tree.children(Layout.LOCKS).stream()
                .map(name -> name.split("~", -1))
                .map(parts -> new LockTicket(Layout.unescape(parts[0]), parts[1], Long.parseLong(parts[2])))
                .sorted(Comparator.comparingLong(LockTicket::number))
                .toList();
    }

    public static String ownerFor(PhaseId phase) {
        return PHASE + phase;
    }

    /** The phase that owns the ticket; empty if a script does. */
    public Optional<PhaseId> phase() {
        return owner.startsWith(PHASE) ? Optional.of(PhaseId.parse(owner.substring(PHASE.length()))) : Optional.empty();
    }

    public String path() {
        return Layout.named(Layout.LOCKS, lock) + String.format(Locale.ROOT, "~%s~%010d", owner, number);
    }
}
