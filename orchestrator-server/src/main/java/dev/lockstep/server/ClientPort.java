package dev.lockstep.server;

import com.google.common.net.HostAndPort;
import dev.lockstep.connection.Credentials;
import dev.lockstep.connection.LibraryLogs;
import dev.lockstep.connection.Tls;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.zookeeper.server.ServerCnxn;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.auth.ProviderRegistry;
import org.apache.zookeeper.server.auth.SASLAuthenticationProvider;

/**
 * Opens the port on which a server accepts clients. ZooKeeper takes most of its settings from system properties alone.
 */
final class ClientPort {
    /** The system property that requires SASL. ZooKeeper reads it whenever it constructs a server. */
    static final String REQUIRE_SASL = "zookeeper.sessionRequireClientSASLAuth";

    private static final String LOGIN = "zookeeper.sasl.serverconfig";
    private static final String KEY_STORE_FILE = "tls.pem";
    private static final int UNLIMITED = 0;

    private ClientPort() {}

    /** Call before any class of ZooKeeper's server is loaded. The caller holds the folder's lock. */
    static synchronized ServerCnxnFactory open(ServerSettings settings) throws IOException {
        LibraryLogs.silence();
        // By default a log takes 64 MiB from its first write, and gigabytes before a snapshot lets it be purged.
        System.getProperties().putIfAbsent("zookeeper.preAllocSize", "256");
        System.getProperties().putIfAbsent("zookeeper.snapSizeLimitInKb", "65536");
        // Requests are small, and handing each to a thread of a pool costs more than reading it.
        System.getProperties().putIfAbsent("zookeeper.nio.numWorkerThreads", "0");
        System.setProperty("zookeeper.fips-mode", "false");
        System.setProperty("zookeeper.authProvider.sasl", SASLAuthenticationProvider.class.getName());
        ProviderRegistry.initialize();
        System.setProperty(LOGIN, Credentials.clientLogin(settings.key()));
        try {
            requireFree(settings.listen());
            ServerCnxnFactory port = settings.tls().isPresent() ? secure(settings) : new FactoryWithoutJmx();
            port.configure(
                    settings.listen(),
                    UNLIMITED,
                    ServerSettings.CONNECTION_BACKLOG,
                    settings.tls().isPresent());
            return port;
        } finally {
            System.clearProperty(LOGIN);
        }
    }

    private static ServerCnxnFactory secure(ServerSettings settings) throws IOException {
        Tls tls = settings.tls().orElseThrow();
        tls.requireIdentity();
        LibraryLogs.silenceNetty();
        Path keyStoreFile = Files.move(
                Files.createTempFile(settings.folder(), null, null),
                settings.folder().resolve(KEY_STORE_FILE),
                StandardCopyOption.REPLACE_EXISTING);
        keyStoreFile.toFile().deleteOnExit();
        tls.zooKeeperProperties("zookeeper.ssl.", keyStoreFile).forEach(System::setProperty);
        tls.zooKeeperProperties("zookeeper.ssl.quorum.", keyStoreFile).forEach(System::setProperty);
        // Clients and peers are authenticated by the cluster's key, not by certificates. A peer's outgoing address need
        // not be the one in its certificate.
        System.setProperty("zookeeper.ssl.clientAuth", "none");
        System.setProperty("zookeeper.ssl.quorum.clientHostnameVerification", "false");
        System.setProperty("zookeeper.ssl.quorum.allowReverseDnsLookup", "false");
        System.setProperty(
                ServerCnxnFactory.ZOOKEEPER_SERVER_CNXN_FACTORY, "org.apache.zookeeper.server.NettyServerCnxnFactory");
        try {
            return ServerCnxnFactory.createFactory();
        } finally {
            System.clearProperty(ServerCnxnFactory.ZOOKEEPER_SERVER_CNXN_FACTORY);
        }
    }

    /** ZooKeeper binds some of its ports late, on threads that only log a failure. */
    static void requireFree(InetSocketAddress address) {
        try (ServerSocket trial = new ServerSocket()) {
            trial.bind(address);
        } catch (IOException e) {
            throw new PortException(address, e);
        }
    }

    /** An address cannot be listened on. */
    static final class PortException extends RefusedException {
        private static final long serialVersionUID = 1;

        PortException(InetSocketAddress address, IOException cause) {
            super(
                    "cannot listen on " + HostAndPort.fromParts(address.getHostString(), address.getPort()) + ": "
                            + String.valueOf(cause.getMessage()).toLowerCase(Locale.ROOT),
                    cause);
        }
    }

    private static final class FactoryWithoutJmx extends NIOServerCnxnFactory {
        /** Does nothing, because the default starts JMX, which takes longer than all the rest of the server. */
        @Override
        public void registerConnection(ServerCnxn connection) {}
    }
}
