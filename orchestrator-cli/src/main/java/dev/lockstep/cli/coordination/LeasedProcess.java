package dev.lockstep.cli.coordination;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.Lease;
import dev.lockstep.process.Child;
import dev.lockstep.process.LeaseExpiredException;
import dev.lockstep.process.Supervisor;
import dev.lockstep.process.launch.Exit;
import dev.lockstep.process.launch.ProcessSpec;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Bytes;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs a user's command under a {@link Lease}, so that it is dead before its session can expire, even if this process
 * is killed, frozen or cut off.
 */
final class LeasedProcess implements AutoCloseable {
    private static final Duration GRACE = Duration.ofSeconds(10);

    private final Session session;
    private final Lease lease;
    private final List<String> command;
    private final CountDownLatch ended = new CountDownLatch(1);
    private @Nullable Child child;
    private boolean stopped;

    LeasedProcess(Session session, List<String> command) {
        this.session = session;
        this.lease = new Lease(session.negotiatedTimeout());
        this.command = command;
    }

    /**
     * Runs the command for as long as a znode exists. Returns its exit code once all its processes have ended.
     *
     * @throws FencedException if it was killed because the lease expired, or was stopped
     */
    int run(String node, Map<String, Bytes> variables) throws IOException {
        try (Supervisor supervisor = Supervisor.forTerminal()) {
            boolean leased = false;
            while (!leased) {
                leased = renew(supervisor, node);
            }
            Child started = start(supervisor, variables);
            BackgroundThreads.start("heartbeat", () -> keepRenewing(supervisor, node));
            Optional<Exit> exit = Optional.empty();
            while (exit.isEmpty()) {
                exit = started.await(Duration.ofDays(1), OutputStream.nullOutputStream());
            }
            if (exit.get().lost()) {
                throw leaseExpired();
            }
            requireNotStopped();
            return exit.get().code();
        } catch (LeaseExpiredException e) {
            throw leaseExpired();
        } finally {
            ended.countDown();
        }
    }

    private synchronized Child start(Supervisor supervisor, Map<String, Bytes> variables)
            throws IOException, LeaseExpiredException {
        requireNotStopped();
        child = supervisor.start(new ProcessSpec(command.stream().map(Bytes::of).toList(), variables, null));
        return child;
    }

    private synchronized void requireNotStopped() {
        if (stopped) {
            throw new FencedException(command.get(0) + " was stopped");
        }
    }

    private void keepRenewing(Supervisor supervisor, String node) {
        try {
            Duration pause = lease.heartbeatInterval();
            while (!Uninterruptibles.awaitUninterruptibly(ended, pause)) {
                pause = renew(supervisor, node) ? lease.heartbeatInterval() : Duration.ZERO;
            }
        } catch (FencedException e) {
            supervisor.close();
        }
    }

    /** Renews the lease with a write. Returns false if ZooKeeper did not answer, after waiting for the connection. */
    private boolean renew(Supervisor supervisor, String node) {
        if (!session.awaitConnected(lease.heartbeatInterval())) {
            return false;
        }
        long sent = System.nanoTime();
        try {
            session.tree().commit(List.of(Op.exists(node)));
        } catch (UnreachableException e) {
            LockSupport.parkNanos(lease.heartbeatInterval().toNanos() / 10);
            return false;
        } catch (ConflictException e) {
            throw new FencedException(node + " was deleted from ZooKeeper");
        }
        if (!supervisor.extendLease(lease.deadlineNanos(sent))) {
            throw leaseExpired();
        }
        return true;
    }

    private FencedException leaseExpired() {
        return new FencedException("ZooKeeper at " + session.address() + " did not confirm the session in time, so "
                + command.get(0) + " was killed");
    }

    /** Sends TERM and, after the grace period, KILL. Returns whether the command had started; if not, it never will. */
    private synchronized boolean stop() {
        stopped = true;
        if (child != null) {
            child.stop(GRACE);
        }
        return child != null;
    }

    /** Stops the command, and waits until it is dead. Only then may the session end. */
    @Override
    public void close() {
        if (stop()) {
            Uninterruptibles.awaitUninterruptibly(ended);
        }
    }
}
