package dev.lockstep.connection;

import static java.util.Objects.requireNonNull;

import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.curator.utils.ZookeeperFactory;
import org.apache.zookeeper.AsyncCallback.DataCallback;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the state of a connection, and translates ZooKeeper's error codes into Lockstep's exceptions. It is also
 * Curator's factory for ZooKeeper handles, so that it can refuse to replace a pinned session that has expired.
 */
final class ConnectionMonitor implements ZookeeperFactory {
    private static final int MAX_HANDOVERS = 20;

    /** The codes of a request whose connection failed. A state event follows each of them. */
    private static final Set<Code> NO_ANSWER = Set.of(Code.CONNECTIONLOSS, Code.SESSIONEXPIRED, Code.AUTHFAILED);

    private enum State {
        CONNECTED,
        DISCONNECTED,
        EXPIRED,
        DENIED,
        /** The cluster has been upgraded to a format that this program does not know. */
        TOO_NEW,
        CLOSED
    }

    private final ClusterAddress address;
    private final ZKClientConfig config;
    private final boolean pinned;
    private final List<Consumer<Session.Event>> listeners = new CopyOnWriteArrayList<>();

    private volatile State state = State.DISCONNECTED;
    private volatile @Nullable ZooKeeperHandle handle;
    private volatile int negotiatedMillis;
    private volatile String tooNewMessage = "";
    /** Counts the handles that were made, so that events from a replaced one can be ignored. */
    private int generation;

    ConnectionMonitor(ClusterAddress address, ZKClientConfig config, boolean pinned) {
        this.address = address;
        this.config = config;
        this.pinned = pinned;
    }

    @Override
    public synchronized ZooKeeper newZooKeeper(String hosts, int timeout, Watcher curator, boolean readOnly)
            throws IOException {
        ZooKeeperHandle current = handle;
        if (current != null && (pinned || hasEnded())) {
            // Curator asks for a new session after an expiry. It gets the expired handle again, on which nothing can be
            // sent.
            return current;
        }
        int handleGeneration = ++generation;
        ZooKeeperHandle fresh =
                new ZooKeeperHandle(address, config, event -> forwardEvent(handleGeneration, event, curator));
        handle = fresh;
        return fresh;
    }

    /**
     * Curator learns of a connection before this class does, and of a disconnection after it, so this class never
     * reports a connection that Curator lacks.
     */
    private void forwardEvent(int handleGeneration, WatchedEvent event, Watcher curator) {
        boolean connected = event.getState() == KeeperState.SyncConnected;
        if (connected) {
            curator.process(event);
        }
        try {
            if (event.getType() == EventType.None) {
                onStateChange(handleGeneration, event.getState());
            }
        } finally {
            if (!connected) {
                curator.process(event);
            }
        }
    }

    /**
     * A reconnection counts only after a sync, and a check that the stored format is still one that this program knows.
     */
    private void onStateChange(int handleGeneration, KeeperState reported) {
        if (reported == KeeperState.SyncConnected && negotiatedMillis > 0) {
            syncAndCheckFormat(latestHandle(), code -> {
                if (!NO_ANSWER.contains(code)) {
                    transition(handleGeneration, reported).ifPresent(this::notifyListeners);
                }
            });
        } else {
            transition(handleGeneration, reported).ifPresent(this::notifyListeners);
        }
    }

    /** Waits for {@link #newZooKeeper}, whose handle may report an event before it has been stored. */
    private synchronized ZooKeeperHandle latestHandle() {
        return handle();
    }

    private void notifyListeners(Session.Event event) {
        listeners.forEach(listener -> listener.accept(event));
    }

    /** As {@link Tree#sync}, in one round trip that also checks the format. Returns how the read of the root ended. */
    Code sync() {
        CompletableFuture<Code> reply = new CompletableFuture<>();
        syncAndCheckFormat(connectedHandle(), reply::complete);
        Code code = await(reply);
        if (hasEnded() || (code != Code.OK && code != Code.NONODE)) {
            throw failure(code);
        }
        return code;
    }

    /** Syncs, reads the root, and ends the session if the stored format is too new. */
    private void syncAndCheckFormat(ZooKeeperHandle on, Consumer<Code> then) {
        // A server that rejects the session gives the reason only in its first reply, and then disconnects.
        AtomicReference<Code> synced = new AtomicReference<>(Code.OK);
        on.sync(address.root(), (code, path, context) -> synced.set(Code.get(code)), null);
        DataCallback onRoot = (code, path, context, data, status) -> {
            try {
                RootNode.tooNewMessage(data, address).flatMap(this::endAsTooNew).ifPresent(this::notifyListeners);
            } finally {
                then.accept(synced.get() == Code.OK ? Code.get(code) : synced.get());
            }
        };
        on.getData(address.root(), false, onRoot, null);
    }

    private synchronized Optional<Session.Event> endAsTooNew(String message) {
        tooNewMessage = message;
        return hasEnded() ? Optional.empty() : setState(State.TOO_NEW, Session.Event.LOST);
    }

    private synchronized Optional<Session.Event> transition(int handleGeneration, KeeperState reported) {
        if (handleGeneration != generation || hasEnded()) {
            return Optional.empty();
        }
        return switch (reported) {
            case SyncConnected -> {
                boolean isReconnection = negotiatedMillis > 0;
                negotiatedMillis = handle().getSessionTimeout();
                yield setState(State.CONNECTED, Session.Event.RECONNECTED).filter(event -> isReconnection);
            }
            case Disconnected ->
                isConnected() ? setState(State.DISCONNECTED, Session.Event.SUSPENDED) : Optional.empty();
            case Expired -> setState(pinned ? State.EXPIRED : State.DISCONNECTED, Session.Event.LOST);
            case AuthFailed -> setState(State.DENIED, Session.Event.LOST);
            default -> Optional.empty();
        };
    }

    private Optional<Session.Event> setState(State next, Session.Event event) {
        state = next;
        notifyAll();
        return Optional.of(event);
    }

    /** Marks the connection as closed, and returns whether this was the first call. Listeners are not notified. */
    synchronized boolean close() {
        boolean first = state != State.CLOSED;
        state = State.CLOSED;
        notifyAll();
        return first;
    }

    synchronized boolean awaitConnected(Duration timeout) {
        long start = System.nanoTime();
        long limit = TimeUnit.NANOSECONDS.convert(timeout);
        for (long left = limit; state == State.DISCONNECTED && left > 0; left = limit - (System.nanoTime() - start)) {
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                throw interrupted(e);
            }
        }
        if (hasEnded()) {
            throw failure(Code.CONNECTIONLOSS);
        }
        return isConnected();
    }

    List<Consumer<Session.Event>> listeners() {
        return listeners;
    }

    boolean isConnected() {
        return state == State.CONNECTED;
    }

    boolean isDenied() {
        return state == State.DENIED;
    }

    boolean isTooNew() {
        return state == State.TOO_NEW;
    }

    boolean hasEnded() {
        State now = state;
        return now != State.CONNECTED && now != State.DISCONNECTED;
    }

    Duration negotiatedTimeout() {
        return Duration.ofMillis(negotiatedMillis);
    }

    ZooKeeperHandle handle() {
        ZooKeeperHandle current = handle;
        if (current == null) {
            throw new UnreachableException("cannot open a socket to ZooKeeper at " + address, null);
        }
        return current;
    }

    void endSession() throws InterruptedException {
        ZooKeeperHandle current = handle;
        if (current != null) {
            current.endSession();
        }
    }

    /** Fails at once while disconnected, where ZooKeeper would hold a request back and perhaps send it much later. */
    ZooKeeperHandle connectedHandle() {
        if (!isConnected()) {
            throw failure(Code.CONNECTIONLOSS);
        }
        return handle();
    }

    /**
     * Repeats a read that failed because another process took over the local server, which happens whenever the process
     * that runs it exits. Writes, and all calls of a pinned session, are never repeated.
     */
    <T> T retryAcrossHandovers(Supplier<T> read) {
        int handovers = !pinned && address.servers() instanceof Servers.Local ? MAX_HANDOVERS : 0;
        for (; handovers > 0; handovers--) {
            try {
                return read.get();
            } catch (UnreachableException e) {
                if (Thread.currentThread().isInterrupted() || !awaitConnected(negotiatedTimeout())) {
                    throw e;
                }
            }
        }
        return read.get();
    }

    /** What to throw for a request that ended with this code. */
    RuntimeException failure(Code code) {
        if (state == State.CLOSED) {
            return new FencedException("the session with ZooKeeper at " + address + " is closed");
        }
        if (state == State.TOO_NEW) {
            return pinned ? new FencedException(tooNewMessage) : new RefusedException(tooNewMessage);
        }
        if (pinned && (hasEnded() || code == Code.SESSIONEXPIRED || code == Code.AUTHFAILED)) {
            return new FencedException("the session with ZooKeeper at " + address + " has expired");
        }
        return switch (isDenied() ? Code.AUTHFAILED : code) {
            case NOAUTH, AUTHFAILED, SESSIONCLOSEDREQUIRESASLAUTH -> accessDenied(address);
            case NOCHILDRENFOREPHEMERALS, BADARGUMENTS -> new IllegalArgumentException("ZooKeeper refused: " + code);
            case CONNECTIONLOSS, SESSIONEXPIRED, SESSIONMOVED ->
                new UnreachableException("lost the connection to ZooKeeper at " + address, null);
            default -> new UnreachableException("ZooKeeper at " + address + " failed a request: " + code, null);
        };
    }

    RuntimeException translate(Exception fromCurator) {
        if (fromCurator instanceof InterruptedException interruption) {
            return interrupted(interruption);
        }
        if (fromCurator instanceof KeeperException failure) {
            return failure(failure.code());
        }
        if (hasEnded()) {
            return failure(Code.CONNECTIONLOSS);
        }
        return fromCurator instanceof RuntimeException bug ? bug : new IllegalStateException(fromCurator);
    }

    static AccessDeniedException accessDenied(ClusterAddress address) {
        if (address.servers() instanceof Servers.Local) {
            return new AccessDeniedException(
                    "access denied: the local state was made with another key; name that one with --key-file,"
                            + " or start afresh with another --data-dir",
                    null);
        }
        return new AccessDeniedException(
                "access denied by ZooKeeper at " + address + ": this is not the cluster's key (see --key-file)", null);
    }

    /**
     * Waits for a reply. It needs no timeout, since ZooKeeper fails all pending requests when it drops a connection.
     */
    <T> T await(CompletableFuture<T> reply) {
        try {
            return reply.get();
        } catch (ExecutionException e) {
            throw failure(((KeeperException) requireNonNull(e.getCause())).code());
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    UnreachableException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new UnreachableException("interrupted while waiting for ZooKeeper at " + address, cause);
    }
}
