package dev.lockstep.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.value.Limits;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.proto.RequestHeader;

/** ZooKeeper's client for one session, set up with the cluster's key. */
final class ZooKeeperHandle extends ZooKeeper {
    /**
     * All children of a node come in one reply, so ZooKeeper's default of 1 MiB would make a node with many children
     * unreadable.
     */
    private static final int MAX_REPLY_BYTES = 16 * Limits.MIB;

    ZooKeeperHandle(ClusterAddress address, ZKClientConfig config, Watcher watcher) throws IOException {
        this(address, config, watcher, new ServerRotation(address));
    }

    private ZooKeeperHandle(ClusterAddress address, ZKClientConfig config, Watcher watcher, ServerRotation rotation)
            throws IOException {
        super(address.hosts(), millis(address.sessionTimeout()), watcher, false, rotation, config);
        rotation.useNegotiatedTimeout(this::getSessionTimeout);
        addAuthInfo("digest", Credentials.digestIdentity(address.key()).getBytes(UTF_8));
    }

    /** Connects to the session that another handle had. */
    private ZooKeeperHandle(ClusterAddress address, ZKClientConfig config, Watcher watcher, ZooKeeperHandle earlier)
            throws IOException {
        super(
                address.hosts(),
                millis(address.sessionTimeout()),
                watcher,
                earlier.getSessionId(),
                earlier.getSessionPasswd(),
                false,
                new ServerRotation(address),
                config);
    }

    /**
     * Ends the session that a closed handle had, if the servers still keep it.
     *
     * @return false if no server answered
     */
    boolean endSessionOf(ZooKeeperHandle earlier, ClusterAddress address) throws IOException, InterruptedException {
        CountDownLatch answered = new CountDownLatch(1);
        Watcher watcher = event -> {
            if (event.getState() != Watcher.Event.KeeperState.Disconnected) {
                answered.countDown();
            }
        };
        // Closing a handle ends its session.
        try (ZooKeeperHandle again = new ZooKeeperHandle(address, getClientConfig(), watcher, earlier)) {
            return answered.await(getSessionTimeout(), TimeUnit.MILLISECONDS);
        }
    }

    static int millis(Duration timeout) {
        return (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE / 4);
    }

    /** @param tls ZooKeeper's properties for TLS, or none */
    static ZKClientConfig configure(ClusterKey key, boolean sasl, Map<String, String> tls) {
        ZKClientConfig config = new ZKClientConfig();
        config.setProperty(ZKClientConfig.JUTE_MAXBUFFER, String.valueOf(MAX_REPLY_BYTES));
        config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, String.valueOf(sasl));
        config.setProperty(ZKClientConfig.LOGIN_CONTEXT_NAME_KEY, Credentials.clientLogin(key));
        // Only Kerberos uses the server's name, but without one every connection asks DNS for it, twice.
        config.setProperty(ZKClientConfig.ZOOKEEPER_SERVER_PRINCIPAL, "zookeeper");
        config.setProperty("zookeeper.fips-mode", "false");
        if (!tls.isEmpty()) {
            LibraryLogs.silenceNetty();
            config.setProperty(ZKClientConfig.SECURE_CLIENT, "true");
            config.setProperty(
                    ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET, "org.apache.zookeeper.ClientCnxnSocketNetty");
            tls.forEach(config::setProperty);
        }
        return config;
    }

    /**
     * Ends the session on the server, which deletes its ephemeral nodes. {@link #close} does that too, but then sleeps
     * for 100 ms.
     */
    void endSession() throws InterruptedException {
        cnxn.submitRequest(new RequestHeader(0, ZooDefs.OpCode.closeSession), null, null, null);
    }

    Optional<InetSocketAddress> localAddress() {
        return Optional.ofNullable((InetSocketAddress) testableLocalSocketAddress());
    }
}
