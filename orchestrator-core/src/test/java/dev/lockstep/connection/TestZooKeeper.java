package dev.lockstep.connection;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Tree;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A real server on loopback, in a temporary folder, with a key of its own. Closing it closes the sessions and proxies
 * that it opened. In a static {@code @RegisterExtension} field it gives each test an empty cluster, and closes after
 * the last.
 */
public final class TestZooKeeper implements AutoCloseable, AfterEachCallback, AfterAllCallback {
    private final Path folder;
    private final ClusterKey key;
    private final int port;
    private final List<Session> sessions = new CopyOnWriteArrayList<>();
    private final List<TcpProxy> proxies = new CopyOnWriteArrayList<>();
    private final TestServer.Starter starter;
    private TestServer server;
    private String chroot = "";
    private int resets;

    private TestZooKeeper(Path folder, TestServer.Starter starter) {
        this.starter = starter;
        this.folder = folder;
        this.key = ClusterKey.generate(keyFile());
        this.port = Ports.free();
        this.server = starter.start(dataFolder(), port, key);
    }

    public static TestZooKeeper start() {
        return start(StockServer::start);
    }

    public static TestZooKeeper start(TestServer.Starter starter) {
        try {
            return new TestZooKeeper(Files.createTempDirectory("lockstep-zookeeper"), starter);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Path dataFolder() {
        return folder.resolve("data");
    }

    public Path keyFile() {
        return folder.resolve("cluster.key");
    }

    public ClusterKey key() {
        return key;
    }

    public int port() {
        return port;
    }

    public ClusterAddress address() {
        return ClusterAddress.of("127.0.0.1:" + port + chroot, key);
    }

    /** The same cluster, by way of a proxy. */
    public ClusterAddress address(TcpProxy proxy) {
        return ClusterAddress.of("127.0.0.1:" + proxy.port() + chroot, key);
    }

    public TcpProxy proxy() {
        TcpProxy proxy = TcpProxy.to(port);
        proxies.add(proxy);
        return proxy;
    }

    public Session pinned() {
        return pinned(address());
    }

    public Session pinned(ClusterAddress address) {
        return keep(Session.pinned(address));
    }

    public Session renewing() {
        return renewing(address());
    }

    public Session renewing(ClusterAddress address) {
        return keep(Session.renewing(address));
    }

    private Session keep(Session session) {
        sessions.add(session);
        return session;
    }

    /** Ends a session on the server now, with its ephemeral nodes. Its owner finds out within about a second. */
    public void expire(Session session) {
        server.expire(session.monitor().handle().getSessionId());
    }

    /** Stops the server and keeps its data. */
    public void stop() {
        server.close();
    }

    /** Starts it again on the same port, stopping it first if it runs. */
    public void restart() {
        server.close();
        server = starter.start(dataFolder(), port, key);
    }

    /** Closes the sessions and proxies, and moves to an empty cluster under a new chroot. */
    public void reset() {
        sessions.forEach(Session::close);
        sessions.clear();
        proxies.forEach(TcpProxy::close);
        proxies.clear();
        chroot = "/test" + ++resets;
    }

    /** Every path below Lockstep's root, parents first. */
    public static List<String> allPaths(Tree tree) {
        List<String> paths = new ArrayList<>(Layout.below("", tree.children("/")));
        for (int at = 0; at < paths.size(); at++) {
            paths.addAll(Layout.below(paths.get(at), tree.children(paths.get(at))));
        }
        Collections.sort(paths);
        return paths;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        reset();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        close();
    }

    @Override
    public void close() {
        reset();
        server.close();
        try {
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
