package dev.lockstep.connection;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.zookeeper.KeeperException;

/** Opens a session within a deadline, or says in one line why it could not. */
final class Connector {
    /** Leaves a command time to start and to exit within ten seconds. */
    private static final Duration PATIENCE = Duration.ofMillis(7500);

    /** Clusters whose servers have proved that they know the key. One that then cannot is an impostor. */
    private static final Set<String> PROVEN = ConcurrentHashMap.newKeySet();

    private final ClusterAddress address;
    private final boolean pinned;
    private final long deadline = System.nanoTime() + PATIENCE.toNanos();

    /** The servers that closed the latest probe's connection at once. */
    private final Set<String> turningAway = new ConcurrentSkipListSet<>();

    private Connector(ClusterAddress address, boolean pinned) {
        this.address = address;
        this.pinned = pinned;
    }

    /**
     * Our own servers insist on SASL, while someone else's usually have none. To a client that looks just like a wrong
     * key, so it tries again without: our servers refuse that too, and on others the ACLs decide.
     */
    static Session connect(ClusterAddress address, boolean pinned) {
        LibraryLogs.silence();
        Connector connector = new Connector(address, pinned);
        String cluster = address.hosts() + " " + address.key().fingerprint();
        Optional<Session> withSasl = connector.attempt(true);
        if (withSasl.isPresent()) {
            PROVEN.add(cluster);
            return withSasl.get();
        }
        if (address.servers() instanceof Servers.Local || PROVEN.contains(cluster)) {
            throw ConnectionMonitor.denial(address);
        }
        return connector.attempt(false).orElseThrow(() -> ConnectionMonitor.denial(address));
    }

    /** Empty if the login failed. */
    private Optional<Session> attempt(boolean sasl) {
        Session session = new Session(address, pinned, sasl);
        CompletableFuture<Boolean> admitted = new CompletableFuture<>();
        boolean keep = false;
        try (Tree.Watch denial = session.listen(event -> {
            if (session.link().isDenied()) {
                admitted.complete(false);
            }
        })) {
            session.curator().start();
            // On a thread of its own, because a request to a silent server cannot be given a deadline.
            Thread thread = new Thread(() -> enter(session.link(), admitted), "session-open");
            thread.setDaemon(true);
            thread.start();
            keep = admitted.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            return keep ? Optional.of(session) : Optional.empty();
        } catch (TimeoutException e) {
            throw unreachable(whySilent());
        } catch (InterruptedException e) {
            throw session.link().interrupted(e);
        } catch (ExecutionException e) {
            Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
            throw new IllegalStateException(e);
        } finally {
            if (!keep) {
                session.close();
            }
        }
    }

    private String whySilent() {
        if (turningAway.isEmpty()) {
            return "no answer; it may be down, lack a quorum, or "
                    + (address.tls().isPresent() ? "not speak TLS" : "expect TLS");
        }
        return String.join(", ", turningAway) + " hangs up before reading anything, as a server does when this host"
                + " has used up its maxClientCnxns (60 by default; an agent takes two, a command one); raise that"
                + " setting or, if a proxy is in between, check that it has a server";
    }

    private void enter(ConnectionMonitor link, CompletableFuture<Boolean> admitted) {
        try {
            while (!link.hasEnded()) {
                if (prepareRoot(link) && link.awaitConnected(PATIENCE)) {
                    admitted.complete(true);
                    return;
                }
            }
            throw unreachable("the session ended at once");
        } catch (KeeperException.AuthFailedException e) {
            admitted.complete(false);
        } catch (KeeperException | InterruptedException | RuntimeException e) {
            if (link.isDenied()) {
                admitted.complete(false);
            }
            admitted.completeExceptionally(e instanceof KeeperException failure ? explain(failure) : e);
        }
    }

    /** False if the connection failed, and another try may do better. */
    private boolean prepareRoot(ConnectionMonitor link) throws KeeperException, InterruptedException {
        try {
            new RootNode(link.handle(), address).prepare();
            return true;
        } catch (KeeperException.ConnectionLossException e) {
            if (address.servers() instanceof Servers.Listed listed && !link.hasEnded()) {
                requireHope(listed.current());
                noteWhoTurnsAway(listed.current(), link);
            }
            return false;
        }
    }

    private RuntimeException explain(KeeperException failure) {
        return switch (failure.code()) {
            case NOAUTH, SESSIONCLOSEDREQUIRESASLAUTH -> ConnectionMonitor.denial(address);
            case UNIMPLEMENTED ->
                new RefusedException(
                        "ZooKeeper at " + address.hosts() + " is older than 3.6, and lacks the"
                                + " recursive watches that Lockstep needs; upgrade it, or start a server with 'lockstep zookeeper'");
            default -> unreachable("it answered " + failure.code());
        };
    }

    /** Servers that are electing a leader hang up and are worth waiting for. Those that cannot be used at all are not. */
    private void requireHope(List<HostAndPort> servers) {
        Set<String> reasons = new TreeSet<>();
        for (HostAndPort server : servers) {
            Optional<String> obstacle = ConnectionProbe.obstacle(server, address.tls());
            if (obstacle.isEmpty()) {
                return;
            }
            reasons.add(obstacle.get());
        }
        throw unreachable(String.join(", ", reasons));
    }

    /** A connection may become free, so this only prepares the message. It takes time, so it waits until success is unlikely. */
    private void noteWhoTurnsAway(List<HostAndPort> servers, ConnectionMonitor link) {
        if (deadline - System.nanoTime() > PATIENCE.toNanos() / 2) {
            return;
        }
        for (HostAndPort server : servers) {
            if (!link.isConnected() && ConnectionProbe.hangsUpAtOnce(server)) {
                turningAway.add(server.toString());
            } else {
                turningAway.remove(server.toString());
            }
        }
    }

    private UnreachableException unreachable(String reason) {
        return new UnreachableException("cannot reach ZooKeeper at " + address + ": " + reason, null);
    }
}
