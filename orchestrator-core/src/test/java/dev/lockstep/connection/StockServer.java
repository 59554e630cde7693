package dev.lockstep.connection;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.zookeeper.server.ContainerManager;
import org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.auth.ProviderRegistry;
import org.apache.zookeeper.server.auth.SASLAuthenticationProvider;

/**
 * An unmodified ZooKeeper server that requires the same login as Lockstep's, for the modules that cannot depend on the
 * server module.
 */
final class StockServer implements TestServer {
    private static final String LOGIN = "zookeeper.sasl.serverconfig";
    private static final String REQUIRE_LOGIN = "zookeeper.sessionRequireClientSASLAuth";
    private static final int TICK_MILLIS = 250;

    private final ServerCnxnFactory clients = new NIOServerCnxnFactory();
    private final WithContainers server;
    private boolean closed;

    private StockServer(Path folder, int port) throws IOException {
        clients.configure(new InetSocketAddress("127.0.0.1", port), 0);
        server = new WithContainers(folder);
        server.setMinSessionTimeout(1_000);
        server.setMaxSessionTimeout(600_000);
        clients.setZooKeeperServer(server);
    }

    static synchronized TestServer start(Path folder, int port, ClusterKey key) {
        LibraryLogs.silence();
        System.setProperty("zookeeper.preAllocSize", "256");
        System.setProperty("zookeeper.fips-mode", "false");
        System.setProperty("zookeeper.authProvider.sasl", SASLAuthenticationProvider.class.getName());
        ProviderRegistry.initialize();
        System.setProperty(LOGIN, Credentials.clientLogin(key));
        System.setProperty(REQUIRE_LOGIN, "true");
        try {
            StockServer started = new StockServer(folder, port);
            started.server.startdata();
            started.server.startup();
            started.clients.start();
            return started;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        } finally {
            System.clearProperty(LOGIN);
            System.clearProperty(REQUIRE_LOGIN);
        }
    }

    @Override
    public void expire(long session) {
        server.expire(session);
        await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(5))
                .until(() -> !server.getZKDatabase().getSessions().contains(session)
                        && !server.getZKDatabase().getSessionWithTimeOuts().containsKey(session));
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            server.containers.stop();
            clients.shutdown();
            try {
                server.getTxnLogFactory().close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** A gate is a container, which only the server's main class would remove once it is empty. */
    private static final class WithContainers extends ZooKeeperServer {
        private ContainerManager containers;

        WithContainers(Path folder) throws IOException {
            super(folder.toFile(), folder.toFile(), TICK_MILLIS);
        }

        @Override
        public synchronized void startup() {
            super.startup();
            containers = new ContainerManager(getZKDatabase(), firstProcessor, 1_000, 10_000);
            containers.start();
        }

        @Override
        protected void registerJMX() {}
    }
}
