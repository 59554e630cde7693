package dev.lockstep.agent;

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
 * One registration of a worker: it reads the mailbox, stores what the {@link Worker} drafts, and keeps the lease. One
 * thread calls {@link #step}. The host's events go straight to the worker under a lock that is never held across I/O,
 * so the next task starts without waiting for ZooKeeper.
 */
public final class WorkerSession implements AutoCloseable {
    private final Tree tree;
    private final String mailbox;
    private final Lease lease;
    private final Clocks clocks;
    private final AgentCounters activity;
    private final Runnable wake;
    private final FencedWriter writer;
    private final ChangedPaths changed;
    private final Host host;
    private final Worker worker;
    private final Uploader uploader;
    private final Object lock = new Object();

    private @Nullable Sent unconfirmed;
    private volatile long renewedAtNanos;
    /** Guarded by the lock. While a step runs there is no need to wake the thread. */
    private long asleepUntil = Long.MIN_VALUE;

    private record Sent(PendingTransaction draft, long atNanos) {}

    /**
     * What a shift works with.
     *
     * @param hosts opens the host, given where its events go
     * @param wake called, on any thread, when {@link #step} has something new to look at
     */
    public record Setting(
            Tree tree,
            Lease lease,
            Clocks clocks,
            Function<Host.Events, Host> hosts,
            AgentCounters activity,
            Runnable wake) {}

    /**
     * Registers a worker.
     *
     * @throws ConflictException if its name is taken
     */
    public static WorkerSession register(WorkerInfo info, Setting setting) throws ConflictException {
        List<Op> operations = Workers.register(info);
        long sentAt = setting.clocks().nanos();
        setting.tree().commit(operations);
        return new WorkerSession(info, setting, sentAt);
    }

    private WorkerSession(WorkerInfo info, Setting setting, long registeredAtNanos) {
        String leasePath = Workers.lease(info.registration());
        tree = setting.tree();
        mailbox = Mailboxes.path(info.registration());
        lease = setting.lease();
        clocks = setting.clocks();
        activity = setting.activity();
        wake = setting.wake();
        writer = new FencedWriter(tree, new Fence(leasePath, leasePath), 0);
        // After its creation only this worker writes an offer, for as long as it is registered.
        changed = new ChangedPaths(
                tree,
                List.of(mailbox),
                (path, change) -> change == Tree.Change.CREATED || Mailboxes.parse(path) instanceof Mailboxes.Invited,
                wake);
        renewedAtNanos = registeredAtNanos;
        uploader = new Uploader(tree, this::onEnded);
        host = setting.hosts().apply(new Events());
        worker = new Worker(info, host);
        host.extendLease(lease.deadlineNanos(registeredAtNanos));
    }

    /**
     * Reads what has changed, and writes what is due.
     *
     * @return how long until the next step, unless woken before
     * @throws UnreachableException if ZooKeeper is; step again when it is back, or when the lease runs out
     * @throws FencedException if the registration has ended; close this shift, and only then its session
     */
    public Duration step() {
        if (leaseRemaining().isZero()) {
            throw lapsed();
        }
        decide(now -> asleepUntil = Long.MIN_VALUE);
        if (unconfirmed != null) {
            send(unconfirmed);
        }
        readMailbox();
        Sent due = null;
        synchronized (lock) {
            long now = now();
            worker.onTime(now);
            if (now >= dueAt()) {
                due = new Sent(worker.draft(now, clocks.wallMillis()), clocks.nanos());
            }
        }
        if (due != null) {
            send(due);
        }
        if (!uploader.isIdle()) {
            send(new Sent(uploader.draft(), clocks.nanos()));
        }
        synchronized (lock) {
            asleepUntil = uploader.isIdle() ? dueAt() : Long.MIN_VALUE;
            long now = now();
            return asleepUntil <= now ? Duration.ZERO : Duration.ofMillis(asleepUntil - now);
        }
    }

    /** With nothing else to write, an empty transaction is the heartbeat. */
    private long dueAt() {
        return Math.min(
                worker.dueAt(),
                Math.floorDiv(renewedAtNanos, 1_000_000)
                        + lease.heartbeatInterval().toMillis());
    }

    private void send(Sent sent) {
        unconfirmed = sent;
        try {
            writer.commit(sent.draft().operations());
        } catch (ConflictException e) {
            unconfirmed = null;
            changed.invalidate();
            uploader.onRejected(e).ifPresent(draft -> send(new Sent(draft, clocks.nanos())));
            return;
        }
        unconfirmed = null;
        // A lease that has run out stays so: the watchdog may have killed tasks that a late reply would bring back.
        if (leaseRemaining().isZero() || !host.extendLease(lease.deadlineNanos(sent.atNanos()))) {
            throw lapsed();
        }
        renewedAtNanos = sent.atNanos();
        decide(now -> {
            sent.draft().onCommitted(now);
            worker.onTime(now);
        });
    }

    private void readMailbox() {
        try {
            List<String> paths = List.copyOf(changed.take().orElseGet(this::wholeMailbox));
            List<Optional<Node>> nodes = paths.isEmpty() ? List.of() : tree.read(paths);
            for (int at = 0; at < paths.size(); at++) {
                onRead(Mailboxes.parse(paths.get(at)), nodes.get(at));
            }
        } catch (UnreachableException e) {
            changed.invalidate();
            throw e;
        }
    }

    private Set<String> wholeMailbox() {
        Set<String> paths = new TreeSet<>(Layout.below(mailbox, tree.children(mailbox)));
        decide(now ->
                worker.phases().forEach(phase -> paths.add(Mailboxes.invitation(Layout.lastSegment(mailbox), phase))));
        return paths;
    }

    private void onRead(Mailboxes.Entry entry, Optional<Node> node) {
        if (entry instanceof Mailboxes.Offered) {
            node.map(found -> Codec.decode(found, Offer.class))
                    .ifPresent(offer -> decide(now -> worker.onOffer(offer, now)));
        } else if (entry instanceof Mailboxes.Invited invited) {
            node.map(found -> Codec.versioned(found, Invitation.class))
                    .ifPresentOrElse(
                            invitation -> decide(now -> worker.onInvitation(invitation, now)),
                            () -> decide(now -> worker.onUninvited(invited.phase())
                                    .ifPresent(leftAt -> activity.onBarrierWait(now - leftAt))));
        }
    }

    /** Runs an event through the worker, and wakes the stepping thread if that makes a write due sooner. */
    private void decide(LongConsumer event) {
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

    private FencedException lapsed() {
        return new FencedException(
                "no write reached ZooKeeper for " + Text.duration(lease.length()) + ", so the lease ran out");
    }

    public Duration leaseRemaining() {
        return Duration.ofNanos(Math.max(0, lease.deadlineNanos(renewedAtNanos) - clocks.nanos()));
    }

    /** Stops claiming, and stops the running tasks with their grace; they are reported as lost. */
    public void retire() {
        decide(worker::retire);
    }

    /**
     * What the worker is doing now.
     *
     * @param settled whether all that it has claimed is reported
     */
    public record Status(
            int running,
            int slotsInUse,
            boolean settled,
            @Nullable String trouble) {}

    public Status status() {
        synchronized (lock) {
            return worker.status();
        }
    }

    /** Returns when every task's processes are dead. Only then may the registration be deleted. */
    @Override
    public void close() {
        host.close();
        changed.close();
        uploader.close();
    }

    private void onEnded(AttemptId attempt, Outcome outcome) {
        activity.onEnded(outcome.kind());
        decide(now -> worker.inPhase(attempt.phase(), workerPhase -> workerPhase.onEnded(attempt, outcome, now), now));
    }

    private final class Events implements Host.Events {

        private final Map<AttemptId, SpillBuffer> largeOutputs = new ConcurrentHashMap<>();

        @Override
        public void onPrepared(PhaseId phase) {
            decide(now -> worker.inPhase(phase, WorkerPhase::onPrepared, now));
        }

        @Override
        public void onRunning(AttemptId attempt, RunningTask task) {
            decide(now ->
                    worker.inPhase(attempt.phase(), workerPhase -> workerPhase.onRunning(attempt, task, now), now));
        }

        @Override
        public void onBarrier(AttemptId attempt) {
            decide(now -> worker.inPhase(attempt.phase(), workerPhase -> workerPhase.onBarrier(attempt), now));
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
                decide(now -> worker.inPhase(
                        attempt.phase(),
                        workerPhase -> uploader.add(new Uploader.Upload(attempt, workerPhase.run(), outcome, content)),
                        now));
                wake.run();
            }
        }

        @Override
        public void onNotStarted(AttemptId attempt) {
            decide(now -> worker.inPhase(attempt.phase(), workerPhase -> workerPhase.onNotStarted(attempt, now), now));
        }

        @Override
        public void onTrouble(@Nullable String trouble) {
            decide(now -> worker.onTrouble(trouble, now));
        }
    }
}
