package dev.lockstep.store;

import com.google.common.collect.Sets;
import dev.lockstep.job.protocol.Absence;
import dev.lockstep.job.protocol.MailboxOwner;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Reads and ends the {@link Absence}s of workers. Whoever acts on one checks the mailbox's version in the same
 * transaction, so of a worker's return and a decision that rests on its absence, only the first commits.
 */
public final class Absences {

    private final Tree tree;

    /**
     * An absent worker whose tasks may still be running.
     *
     * @param tasks how many of them
     */
    public record Silent(String name, Absence absence, int tasks) {}

    public Absences(Tree tree) {
        this.tree = tree;
    }

    /** The absences of those of these registrations that have a mailbox and no session. */
    public List<Absence> read(Collection<String> registrations) {
        // Each mailbox is read before its lease, so the worker was absent at some time after that version was written.
        Iterator<Optional<Node>> nodes = tree.read(registrations.stream()
                        .flatMap(registration -> Stream.of(Mailboxes.path(registration), Workers.lease(registration)))
                        .toList())
                .iterator();
        List<Absence> found = new ArrayList<>();
        for (String registration : registrations) {
            Optional<Node> mailbox = nodes.next();
            if (nodes.next().isEmpty()) {
                mailbox.ifPresent(node -> found.add(new Absence(registration, node.version(), ownerOf(node))));
            }
        }
        return found;
    }

    /** Every absent worker that has an offer with a grace, and is not known to be dead. */
    public List<Silent> silent() {
        List<List<String>> names = tree.children(List.of(Layout.MAILBOXES, Layout.LEASES));
        List<Silent> silent = new ArrayList<>();
        for (Absence absence : read(Sets.difference(new TreeSet<>(names.get(0)), Set.copyOf(names.get(1))))) {
            List<Offer> offers = waitedFor(absence);
            if (!offers.isEmpty()) {
                silent.add(new Silent(
                        offers.get(0).worker(),
                        absence,
                        offers.stream().mapToInt(Offer::places).sum()));
            }
        }
        return silent;
    }

    /** The offers of an absent worker whose tasks may still be running. */
    public List<Offer> waitedFor(Absence absence) {
        return Codec.decodeAll(tree.read(Mailboxes.offers(tree, absence.registration())), Offer.class).stream()
                .filter(offer -> !absence.dead() && offer.grace().isPresent())
                .toList();
    }

    /** Records that an absent worker's processes are dead. Returns false if its mailbox has changed or gone since. */
    public boolean declareDead(Absence absence, MailboxOwner.End how) {
        try {
            tree.commit(List.of(new Op.Update(
                    Mailboxes.path(absence.registration()),
                    Codec.encode(absence.owner().withEnd(how)),
                    absence.version())));
            return true;
        } catch (ConflictException e) {
            return false;
        }
    }

    /** Fails a transaction if the worker has returned since. */
    public static Op require(Absence absence) {
        return new Op.Check(Mailboxes.path(absence.registration()), absence.version());
    }

    /** Whether a worker can return to a registration whose mailbox this is. */
    public static boolean allowsReturn(Node mailbox) {
        return ownerOf(mailbox).end() == null;
    }

    private static MailboxOwner ownerOf(Node mailbox) {
        try {
            return mailbox.data().isEmpty() ? MailboxOwner.UNNAMED : Codec.decode(mailbox, MailboxOwner.class);
        } catch (UncheckedIOException damaged) {
            // The node is persistent, so failing here would stop every coordinator in turn.
            return MailboxOwner.UNNAMED;
        }
    }
}
