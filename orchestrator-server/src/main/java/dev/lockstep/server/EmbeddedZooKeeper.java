package dev.lockstep.server;

import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.net.BindException;
import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.zookeeper.server.ServerCnxnFactory;

/** A standalone ZooKeeper server in this process. Every write is on disk before it is acknowledged. */
public final class EmbeddedZooKeeper implements Server {
    private final FolderLock lock;
    private final ServerCnxnFactory clients;
    private final StandaloneServer server;
    private final AtomicBoolean closed = new AtomicBoolean();

    private EmbeddedZooKeeper(FolderLock lock, ServerCnxnFactory clients, StandaloneServer server) {
        this.lock = lock;
        this.clients = clients;
        this.server = server;
    }

    /** Returns once it serves. Refused if the folder or the port is in use. */
    public static EmbeddedZooKeeper start(ServerSettings settings) {
        if (Files.exists(settings.folder().resolve(EnsembleMember.ID_FILE))) {
            throw new RefusedException(settings.folder() + " belongs to a server of an ensemble, and alone it would"
                    + " part ways with the others; add --id and --peers, or give this one its own --data-dir");
        }
        FolderLock lock = lockFolder(settings);
        try {
            return start(settings, lock);
        } catch (RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /** ZooKeeper does not lock its folder, and two servers on one lose writes. */
    static FolderLock lockFolder(ServerSettings settings) {
        return FolderLock.tryAcquire(settings.folder())
                .orElseThrow(() -> new RefusedException("another ZooKeeper server is using " + settings.folder()
                        + "; stop it, or give this one its own --data-dir"));
    }

    /** If it starts, the server owns the lock and releases it when it is closed. */
    static EmbeddedZooKeeper start(ServerSettings settings, FolderLock lock) {
        ServerCnxnFactory clients = null;
        try {
            clients = ClientPort.open(settings);
            StandaloneServer server = StandaloneServer.load(lock.folder());
            // Connections wait in the backlog until now. One that was accepted earlier would be closed at once.
            clients.setZooKeeperServer(server);
            server.startup();
            clients.start();
            return new EmbeddedZooKeeper(lock, clients, server);
        } catch (BindException e) {
            throw new ClientPort.PortException(settings.listen(), e);
        } catch (IOException e) {
            if (clients != null) {
                clients.shutdown();
            }
            throw FileErrors.refusal("cannot load ZooKeeper's data in " + settings.folder(), e);
        }
    }

    @Override
    public int port() {
        return clients.getLocalPort();
    }

    @Override
    public boolean awaitServing() {
        return server.isRunning();
    }

    @Override
    public boolean awaitStop() throws InterruptedException {
        return server.awaitStop();
    }

    /**
     * Stops the server. Sessions stay valid, and their clients reconnect if a server starts on the folder within their
     * timeout.
     */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            try (lock) {
                // Detach the server first, or the factory would shut it down in a way that reads the whole transaction
                // log again.
                clients.setZooKeeperServer(null);
                clients.shutdown();
                server.stop();
            }
        }
    }
}
