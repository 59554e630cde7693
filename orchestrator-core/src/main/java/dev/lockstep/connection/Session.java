package dev.lockstep.connection;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.ACL;
import org.slf4j.LoggerFactory;

/**
 * Internal. A connection to a cluster. No write on it is ever retried, because Curator's retries repeat writes that
 * have taken effect, even under another session.
 *
 * <p>Opening one creates Lockstep's root on first use. Within 8 seconds it succeeds or throws {@link
 * UnreachableException}, {@link AccessDeniedException}, or {@link RefusedException} for a stored format that is too new or a server that is too old. The format is checked again at each reconnection and each {@link Tree#sync}, and one that is too new ends the session.
 */
public final class Session implements AutoCloseable {
    private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(2);

    /** What happened to the connection. */
    public enum Event {
        /** It is down. The session may still be alive. */
        SUSPENDED,
        /** It is back; for a renewing session, perhaps as a new one. */
        RECONNECTED,
        /** The session has expired, or was cut off for so long that it must be taken to have. */
        LOST
    }

    private final ClusterAddress address;
    private final Optional<Path> tlsScratch;
    private final ConnectionMonitor link;
    private final CuratorFramework curator;
    private final Tree tree;

    /**
     * For those whose authority rests on ephemeral nodes. It is one ZooKeeper session for life: once that is lost,
     * every call throws {@link FencedException}, and so may a commit that was on its way and took effect.
     */
    public static Session pinned(ClusterAddress address) {
        return Connector.connect(address, true);
    }

    /**
     * For those who read and ask. It carries on under a new ZooKeeper session, with its watches restored.
     * On local state its reads wait while the server changes hands.
     */
    public static Session renewing(ClusterAddress address) {
        return Connector.connect(address, false);
    }

    Session(ClusterAddress address, boolean pinned, boolean sasl) {
        this.address = address;
        this.tlsScratch = address.tls().map(tls -> scratchFile());
        Map<String, String> tls = address.tls()
                .map(files -> files.zooKeeperProperties("zookeeper.ssl.", tlsScratch.orElseThrow()))
                .orElse(Map.of());
        this.link = new ConnectionMonitor(address, ZooKeeperHandle.configure(address.key(), sasl, tls), pinned);
        this.curator = CuratorFrameworkFactory.builder()
                .connectString(address.hosts())
                .ensembleTracker(false)
                .zookeeperFactory(link)
                .namespace(address.root().substring(1))
                .aclProvider(new SameAcl(Credentials.acl(address.key())))
                .defaultData(new byte[0])
                .sessionTimeoutMs(ZooKeeperHandle.millis(address.sessionTimeout()))
                .connectionTimeoutMs(0)
                .retryPolicy(new RetryNTimes(0, 0))
                .build();
        this.tree = new ZooKeeperTree(link, curator, address.root());
    }

    private static Path scratchFile() {
        try {
            Path file = Files.createTempFile("lockstep-tls", ".pem");
            file.toFile().deleteOnExit();
            return file;
        } catch (IOException e) {
            throw FileErrors.refusal("cannot make a temporary file", e);
        }
    }

    public ClusterAddress address() {
        return address;
    }

    public Tree tree() {
        return tree;
    }

    /** For Curator's recipes. Paths are as in {@link Layout}, and whatever it creates is protected by the key. */
    public CuratorFramework curator() {
        return curator;
    }

    /** What {@link #tree} would have thrown, for an exception from {@link #curator}. */
    public RuntimeException translate(Exception fromCurator) {
        return link.translate(fromCurator);
    }

    /** The timeout that the servers granted, which may differ from the one asked for. */
    public Duration negotiatedTimeout() {
        return link.negotiatedTimeout();
    }

    /** This host's address on the connection to ZooKeeper. */
    public InetAddress localAddress() {
        return link.connectedHandle()
                .localAddress()
                .map(InetSocketAddress::getAddress)
                .orElseThrow(() -> link.failure(KeeperException.Code.CONNECTIONLOSS));
    }

    public boolean isConnected() {
        return link.isConnected();
    }

    /**
     * Waits until the connection is up, and says whether it is.
     *
     * @throws FencedException if it never will be: the session is closed, or is pinned and lost
     */
    public boolean awaitConnected(Duration patience) {
        return link.awaitConnected(patience);
    }

    /** Tells a listener of later events, on the watchers' thread: it must not block, nor use the tree. */
    public Tree.Watch listen(Consumer<Event> listener) {
        link.listeners().add(listener);
        return () -> link.listeners().remove(listener);
    }

    ConnectionMonitor link() {
        return link;
    }

    /** If connected, returns once the session's ephemeral nodes are gone. The rest happens in the background. */
    @Override
    public void close() {
        boolean connected = link.isConnected();
        if (!link.close()) {
            return;
        }
        CountDownLatch ended = new CountDownLatch(1);
        Thread closer = new Thread(() -> release(ended), "session-close");
        closer.setDaemon(true);
        closer.start();
        if (connected && !Uninterruptibles.awaitUninterruptibly(ended, CLOSE_PATIENCE)) {
            LoggerFactory.getLogger(Session.class).debug("no answer from {}; the session is left to expire", address);
        }
    }

    private void release(CountDownLatch ended) {
        try {
            link.endSession();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            ended.countDown();
            curator.close();
            tlsScratch.ifPresent(file -> file.toFile().delete());
        }
    }

    private record SameAcl(List<ACL> acl) implements ACLProvider {
        @Override
        public List<ACL> getDefaultAcl() {
            return acl;
        }

        @Override
        public List<ACL> getAclForPath(String path) {
            return acl;
        }
    }
}
