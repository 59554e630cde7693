package dev.lockstep.server;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One server for all the processes that use a folder. Whoever holds the folder's lock runs it and publishes its port.
 * The others are its clients, and stand by to take over.
 */
final class SharedServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SharedServer.class);
    private static final Duration STANDBY_INTERVAL = Duration.ofMillis(50);
    private static final Duration START_TIMEOUT = Duration.ofSeconds(60);
    private static final int NO_PORT = 0;

    private final Path folder;
    private final Path portFile;
    private final ClusterKey key;
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile int lastPort = NO_PORT;
    private @Nullable EmbeddedZooKeeper own;

    private SharedServer(Path folder, ClusterKey key) {
        this.folder = folder;
        this.portFile = folder.resolve("port");
        this.key = key;
    }

    /** Returns once there is a server, here or elsewhere. */
    static SharedServer join(Path folder, ClusterKey key) {
        SharedServer shared = new SharedServer(folder, key);
        long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
        while (!shared.takeOver()) {
            if (shared.port() != NO_PORT) {
                // A plain daemon thread, not a service: a command must exit without waiting for it, and a failed
                // takeover must not fail the command, since another process may still take over.
                Thread standby = new Thread(shared::standBy, "local-state-standby");
                standby.setDaemon(true);
                standby.start();
                break;
            }
            if (System.nanoTime() - deadline > 0) {
                throw new UnreachableException("another process holds " + folder + ", but does not serve it", null);
            }
            Uninterruptibles.sleepUninterruptibly(STANDBY_INTERVAL);
        }
        return shared;
    }

    /** The published port or, while another process takes over, the last one seen. */
    int port() {
        try {
            lastPort = Integer.parseInt(Files.readString(portFile).strip());
        } catch (IOException | NumberFormatException e) {
            LOG.trace("no port in {}", portFile, e);
        }
        return lastPort;
    }

    private void standBy() {
        try {
            boolean waiting = true;
            while (waiting) {
                waiting = !Uninterruptibles.awaitUninterruptibly(closed, STANDBY_INTERVAL) && !takeOver();
            }
        } catch (RefusedException e) {
            LOG.warn("cannot take over the local state: {}", e.getMessage());
        }
    }

    private synchronized boolean takeOver() {
        // Do not recreate a folder that was deleted while it was in use.
        if (closed.getCount() == 0 || (lastPort != NO_PORT && Files.notExists(folder))) {
            return false;
        }
        Optional<FolderLock> lock = FolderLock.tryAcquire(folder);
        lock.ifPresent(this::serve);
        return lock.isPresent();
    }

    private void serve(FolderLock lock) {
        try {
            int previous = port();
            // Without a port file, other processes wait for as long as the server takes to load, rather than time out
            // on its old port.
            Files.deleteIfExists(portFile);
            EmbeddedZooKeeper server = start(lock, previous);
            own = server;
            Path temporary = Files.writeString(folder.resolve("port.new"), server.port() + "\n");
            Files.move(temporary, portFile, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException | RuntimeException e) {
            close();
            lock.close();
            throw e instanceof RuntimeException failure ? failure : FileErrors.refusal("cannot write " + portFile, e);
        }
    }

    private EmbeddedZooKeeper start(FolderLock lock, int preferredPort) {
        try {
            return EmbeddedZooKeeper.start(ServerSettings.loopback(folder, preferredPort, key), lock);
        } catch (ClientPort.PortException e) {
            return EmbeddedZooKeeper.start(ServerSettings.loopback(folder, NO_PORT, key), lock);
        }
    }

    @Override
    public synchronized void close() {
        closed.countDown();
        if (own != null) {
            own.close();
        }
    }
}
