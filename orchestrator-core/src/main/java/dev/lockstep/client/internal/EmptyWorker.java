package dev.lockstep.client.internal;

import dev.lockstep.coordination.Deadline;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.store.Absences;
import dev.lockstep.store.Inbox;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Mailboxes;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.Tree;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;

/** Waits for a drained worker to have no tasks. */
public final class EmptyWorker {
    /** No job has this number, so a request about it is answered and changes nothing, by a coordinator of any format. */
    private static final long NO_JOB = 0;

    private EmptyWorker() {}

    /** Returns false at the deadline. A worker that is not registered is empty unless its tasks have a grace. */
    public static boolean await(Tree tree, String name, Deadline deadline) throws InterruptedException {
        Workers workers = new Workers(tree);
        // It may return between two reads, so the registered one is looked for on both sides of the silent ones.
        Set<String> registrations = new TreeSet<>();
        workers.find(name).ifPresent(worker -> registrations.add(worker.registration()));
        workers.silent(name)
                .forEach(silent -> registrations.add(silent.absence().registration()));
        workers.find(name).ifPresent(worker -> registrations.add(worker.registration()));
        if (registrations.isEmpty()) {
            return true;
        }
        // Until the coordinator has read the drain it may make another offer. It reads changes in order, so it has by
        // the time that it answers a later request. A new coordinator reads everything first.
        String request = new Inbox(tree)
                .send(new Request.Pause(NO_JOB), UUID.randomUUID().toString());
        List<String> watched = new ArrayList<>(List.of(request, Layout.ELECTION));
        registrations.forEach(
                registration -> watched.addAll(List.of(Mailboxes.path(registration), Workers.lease(registration))));
        try (WatchedValue<Boolean> empty = new WatchedValue<>(
                tree,
                watched,
                () -> (tree.read(request).isEmpty()
                                || tree.children(Layout.ELECTION).isEmpty())
                        && registrations.stream().allMatch(registration -> isEmpty(tree, registration)))) {
            return empty.until(Boolean::booleanValue, Duration.ofNanos(deadline.remainingNanos()));
        }
    }

    private static boolean isEmpty(Tree tree, String registration) {
        Absences absences = new Absences(tree);
        return Mailboxes.offers(tree, registration).isEmpty()
                || absences.read(List.of(registration)).stream()
                        .anyMatch(absence -> absences.waitedFor(absence).isEmpty());
    }
}
