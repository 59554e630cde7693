package dev.lockstep.store;

import dev.lockstep.job.protocol.MailboxOwner;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Reads, registers and drains workers. A registration is two ephemeral nodes, created together: one under the worker's
 * name, which keeps a second worker from using that name, and its lease, which each of its transactions updates.
 */
public final class Workers {
    private final Tree tree;

    public Workers(Tree tree) {
        this.tree = tree;
    }

    public List<WorkerInfo> list() {
        return Codec.decodeAll(
                tree.read(Layout.below(Layout.WORKERS, tree.children(Layout.WORKERS))), WorkerInfo.class);
    }

    public Optional<WorkerInfo> find(String name) {
        return tree.read(path(name)).map(node -> Codec.decode(node, WorkerInfo.class));
    }

    /** The names that take no new tasks, whether or not they are registered now. */
    public Set<String> drained() {
        return tree.children(Layout.DRAINED).stream()
                .map(Layout::unescape)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    public void drain(String name) {
        if (name.isEmpty() || (find(name).isEmpty() && silent(name).isEmpty())) {
            throw new RefusedException("no worker is named " + Text.printable(name));
        }
        change(Op.create(Layout.named(Layout.DRAINED, name)), name, "is drained already");
    }

    public void undrain(String name) {
        if (!drained().contains(name)) {
            throw new RefusedException("no drained worker is named " + Text.printable(name));
        }
        change(Op.delete(Layout.named(Layout.DRAINED, name)), name, "is not drained");
    }

    /** The absent registrations of this name whose tasks may still be running. */
    public List<Absences.Silent> silent(String name) {
        return new Absences(tree)
                .silent().stream().filter(worker -> worker.name().equals(name)).toList();
    }

    /** Ends the wait for a silent worker, on the caller's word that its tasks are dead. Returns how many they are. */
    public int declareLost(String name) {
        int tasks = silent(name).stream()
                .filter(worker -> new Absences(tree).declareDead(worker.absence(), MailboxOwner.End.DECLARED_LOST))
                .mapToInt(Absences.Silent::tasks)
                .sum();
        if (tasks == 0) {
            throw new RefusedException(
                    find(name).isPresent()
                            ? "worker " + Text.printable(name)
                                    + " is registered; if its host has just died, it is silent once its session has expired"
                            : "no task waits for a silent worker named " + Text.printable(name));
        }
        return tasks;
    }

    private void change(Op operation, String name, String conflictMessage) {
        try {
            tree.commit(List.of(operation));
        } catch (ConflictException e) {
            throw new RefusedException("worker " + Text.printable(name) + " " + conflictMessage, e);
        }
    }

    public static String path(String name) {
        return Layout.named(Layout.WORKERS, name);
    }

    public static String lease(String registration) {
        return Layout.LEASES + "/" + registration;
    }

    public static List<Op> register(WorkerInfo worker) {
        return register(
                worker, Op.create(Mailboxes.path(worker.registration()), Codec.encode(MailboxOwner.of(worker))));
    }

    /** Registers again under an earlier registration, whose mailbox must still be at this version. */
    public static List<Op> returnTo(WorkerInfo worker, int mailboxVersion) {
        return register(
                worker,
                new Op.Update(
                        Mailboxes.path(worker.registration()), Codec.encode(MailboxOwner.of(worker)), mailboxVersion));
    }

    /** Records that a worker is leaving because its agent was stopped. Its processes must be dead. */
    public static Op stop(WorkerInfo worker) {
        return Op.update(
                Mailboxes.path(worker.registration()),
                Codec.encode(MailboxOwner.of(worker).withEnd(MailboxOwner.End.STOPPED)));
    }

    private static List<Op> register(WorkerInfo worker, Op mailbox) {
        return List.of(
                Op.createEphemeral(path(worker.name()), Codec.encode(worker)),
                Op.createEphemeral(lease(worker.registration()), Bytes.EMPTY),
                mailbox);
    }

    public static Op update(WorkerInfo worker) {
        return Op.update(path(worker.name()), Codec.encode(worker));
    }
}
