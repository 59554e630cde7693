package dev.lockstep.worker;

import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.coordination.Lease;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.Invitation;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Mailboxes;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Fence;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.FencedWriter;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.SpillBuffer;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One registration of a worker. It reads the worker's mailbox, commits the {@link Worker}'s transactions, and renews
 * the lease. One thread calls {@link #step}. The host's events go straight to the worker, under a lock that is never
 * held during I/O, so the next task starts without waiting for ZooKeeper.
 */
public final class WorkerSession implements AutoCloseable {
    private final Tree tree;
    private final String mailbox;
    private final Lease lease;
    private final Clocks clocks;
    private final AgentCounters counters;
    private final Runnable wake;
    private final FencedWriter writer;
    private final ChangedPaths changed;
    private final Host host;
    private final Worker worker;
    private final OutputUploader uploader;
    private final Object lock = new Object();

    /** A transaction whose reply was lost. It is sent again before any other. */
    private @Nullable Submitted unconfirmed;

    private volatile long renewedAtNanos;
    /** When the stepping thread next wakes by itself; {@code Long.MIN_VALUE} while it is awake. Guarded by the lock. */
    private long asleepUntil = Long.MIN_VALUE;

    private record Submitted(PendingTransaction transaction, long atNanos) {}

    /**
     * What a session depends on.
     *
     * @param hosts opens the host, given the receiver of its events
     * @param wake called, on any thread, when {@link #step} has new work
     */
    public record Dependencies(
            Tree tree,
            Lease lease,
            Clocks clocks,
            Function<Host.Events, Host> hosts,
            AgentCounters counters,
            Runnable wake) {}

    /**
     * Registers a worker.
     *
     * @throws ConflictException if its name is taken
     */
    public static WorkerSession register(WorkerInfo info, Dependencies dependencies) throws ConflictException {
        List<Op> operations = Workers.register(info);
        long sentAt = dependencies.clocks().nanos();
        dependencies.tree().commit(operations);
        return new WorkerSession(info, dependencies, sentAt);
    }

    private WorkerSession(WorkerInfo info, Dependencies dependencies, long registeredAtNanos) {
        String leasePath = Workers.lease(info.registration());
        tree = dependencies.tree();
        mailbox = Mailboxes.path(info.registration());
        lease = dependencies.lease();
        clocks = dependencies.clocks();
        counters = dependencies.counters();
        wake = dependencies.wake();
        writer = new FencedWriter(tree, new Fence(leasePath, leasePath), 0);
        // Once an offer is created only this worker changes it, so only invitations are read again after a change.
        changed = new ChangedPaths(
                tree,
                List.of(mailbox),
                (path, change) -> change == Tree.Change.CREATED || Mailboxes.parse(path) instanceof Mailboxes.Invited,
                wake);
        renewedAtNanos = registeredAtNanos;
        uploader = new OutputUploader(tree, this::onEnded);
        host = dependencies.hosts().apply(new Events());
        worker = new Worker(info, host);
        host.extendLease(lease.deadlineNanos(registeredAtNanos));
    }

    /**
     * Reads what has changed, and writes what is due.
     *
     * @return how long to wait before the next step, unless woken earlier
     * @throws UnreachableException if ZooKeeper is unreachable; step again when it is back or the lease expires
     * @throws FencedException if the registration has ended; close this first, and then its ZooKeeper session
     */
    public Duration step() {
        if (leaseRemaining().isZero()) {
            throw leaseExpired();
        }
        applyEvent(now -> asleepUntil = Long.MIN_VALUE);
        if (unconfirmed != null) {
            send(unconfirmed);
        }
        readMailbox();
        Submitted due = null;
        synchronized (lock) {
            long now = now();
            worker.onTime(now);
            if (now >= dueAt()) {
                due = new Submitted(worker.nextTransaction(now, clocks.wallMillis()), clocks.nanos());
            }
        }
        if (due != null) {
            send(due);
        }
        if (!uploader.isIdle()) {
            send(new Submitted(uploader.nextTransaction(), clocks.nanos()));
        }
        synchronized (lock) {
            asleepUntil = uploader.isIdle() ? dueAt() : Long.MIN_VALUE;
            long now = now();
            return asleepUntil <= now ? Duration.ZERO : Duration.ofMillis(asleepUntil - now);
        }
    }

    /** When the next transaction is due. If there is nothing to write, an empty transaction renews the lease. */
    private long dueAt() {
        return Math.min(
                worker.dueAt(),
                Math.floorDiv(renewedAtNanos, 1_000_000)
                        + lease.heartbeatInterval().toMillis());
    }

    private void send(Submitted submitted) {
        unconfirmed = submitted;
        try {
            writer.commit(submitted.transaction().operations());
        } catch (ConflictException e) {
            unconfirmed = null;
            changed.invalidate();
            uploader.onRejected(e).ifPresent(transaction -> send(new Submitted(transaction, clocks.nanos())));
            return;
        }
        unconfirmed = null;
        // A late reply cannot revive an expired lease, because the watchdog may have killed the tasks already.
        if (leaseRemaining().isZero() || !host.extendLease(lease.deadlineNanos(submitted.atNanos()))) {
            throw leaseExpired();
        }
        renewedAtNanos = submitted.atNanos();
        applyEvent(now -> {
            submitted.transaction().onCommitted(now);
            worker.onTime(now);
        });
    }

    private void readMailbox() {
        try {
            List<String> paths = List.copyOf(changed.take().orElseGet(this::allMailboxPaths));
            List<Optional<Node>> nodes = paths.isEmpty() ? List.of() : tree.read(paths);
            for (int at = 0; at < paths.size(); at++) {
                onRead(Mailboxes.parse(paths.get(at)), nodes.get(at));
            }
        } catch (UnreachableException e) {
            changed.invalidate();
            throw e;
        }
    }

    private Set<String> allMailboxPaths() {
        Set<String> paths = new TreeSet<>(Layout.below(mailbox, tree.children(mailbox)));
        applyEvent(now ->
                worker.phases().forEach(phase -> paths.add(Mailboxes.invitation(Layout.lastSegment(mailbox), phase))));
        return paths;
    }

    private void onRead(Mailboxes.Entry entry, Optional<Node> node) {
        if (entry instanceof Mailboxes.Offered) {
            node.map(found -> Codec.decode(found, Offer.class))
                    .ifPresent(offer -> applyEvent(now -> worker.onOffer(offer, now)));
        } else if (entry instanceof Mailboxes.Invited invited) {
            node.map(found -> Codec.versioned(found, Invitation.class))
                    .ifPresentOrElse(
                            invitation -> applyEvent(now -> worker.onInvitation(invitation, now)),
                            () -> applyEvent(now -> worker.onPhaseClosed(invited.phase())
                                    .ifPresent(leftAt -> counters.onBarrierWait(now - leftAt))));
        }
    }

    /** Applies an event to the worker under the lock, and wakes the stepping thread if a write is now due sooner. */
    private void applyEvent(LongConsumer event) {
        boolean sooner;
        synchronized (lock) {
            event.accept(now());
            sooner = asleepUntil != Long.MIN_VALUE && worker.dueAt() < asleepUntil;
            asleepUntil = sooner ? Long.MIN_VALUE : asleepUntil;
        }
        if (sooner) {
            wake.run();
        }
    }

    private long now() {
        return Math.floorDiv(clocks.nanos(), 1_000_000);
    }

    private FencedException leaseExpired() {
        return new FencedException(
                "no write reached ZooKeeper for " + Text.duration(lease.length()) + ", so the lease ran out");
    }

    public Duration leaseRemaining() {
        return Duration.ofNanos(Math.max(0, lease.deadlineNanos(renewedAtNanos) - clocks.nanos()));
    }

    /** Stops claiming, and stops the running tasks with their grace period. They are reported as lost. */
    public void beginShutdown() {
        applyEvent(worker::beginShutdown);
    }

    /**
     * What the worker is doing now.
     *
     * @param allReported whether every task that it has claimed has been reported
     * @param problem why it takes no tasks, or null if it does
     */
    public record Status(
            int running,
            int slotsInUse,
            boolean allReported,
            @Nullable String problem) {}

    public Status status() {
        synchronized (lock) {
            return worker.status();
        }
    }

    /** Kills the tasks, and returns when all their processes have ended. Only then may the registration be deleted. */
    @Override
    public void close() {
        host.close();
        changed.close();
        uploader.close();
    }

    private void onEnded(AttemptId attempt, Outcome outcome) {
        counters.onEnded(outcome.kind());
        applyEvent(
                now -> worker.inPhase(attempt.phase(), workerPhase -> workerPhase.onEnded(attempt, outcome, now), now));
    }

    private final class Events implements Host.Events {

        private final Map<AttemptId, SpillBuffer> largeOutputs = new ConcurrentHashMap<>();

        @Override
        public void onPrepared(PhaseId phase) {
            applyEvent(now -> worker.inPhase(phase, WorkerPhase::onPrepared, now));
        }

        @Override
        public void onRunning(AttemptId attempt, RunningTask task) {
            applyEvent(now ->
                    worker.inPhase(attempt.phase(), workerPhase -> workerPhase.onRunning(attempt, task, now), now));
        }

        @Override
        public void onBarrier(AttemptId attempt) {
            applyEvent(now -> worker.inPhase(attempt.phase(), workerPhase -> workerPhase.onBarrier(attempt), now));
        }

        @Override
        public void onLargeOutput(AttemptId attempt, SpillBuffer content) {
            largeOutputs.put(attempt, content);
        }

        @Override
        public void onEnded(AttemptId attempt, Outcome outcome) {
            SpillBuffer content = largeOutputs.remove(attempt);
            if (content == null) {
                WorkerSession.this.onEnded(attempt, outcome);
            } else if (outcome.output() == null) {
                content.discard();
                WorkerSession.this.onEnded(attempt, outcome);
            } else {
                applyEvent(now -> worker.inPhase(
                        attempt.phase(),
                        workerPhase ->
                                uploader.add(new OutputUploader.Upload(attempt, workerPhase.run(), outcome, content)),
                        now));
                wake.run();
            }
        }

        @Override
        public void onNotStarted(AttemptId attempt) {
            applyEvent(
                    now -> worker.inPhase(attempt.phase(), workerPhase -> workerPhase.onNotStarted(attempt, now), now));
        }

        @Override
        public void onHealthChanged(@Nullable String problem) {
            applyEvent(now -> worker.onHealthChanged(problem, now));
        }
    }
}
