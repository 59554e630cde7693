package dev.lockstep.connection;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;

/** Forwards a loopback port to another, and fails in the ways that networks do. */
public final class TcpProxy implements AutoCloseable {
    /** How much of the previous read is kept, since a trigger's text may be split between two reads. */
    private static final int MAX_TRIGGER_LENGTH = 100;

    private enum Mode {
        OPEN,
        CUT,
        BLACK_HOLE,
        DROP_REPLIES
    }

    private final ServerSocket listener;
    private final int target;
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    private final Set<Trigger> triggers = ConcurrentHashMap.newKeySet();
    private volatile Mode mode = Mode.OPEN;
    private volatile long replyLimit = Long.MAX_VALUE;

    private record Trigger(String text, Runnable action, CompletableFuture<Void> fired) {}

    private TcpProxy(ServerSocket listener, int target) {
        this.listener = listener;
        this.target = target;
    }

    public static TcpProxy to(int port) {
        try {
            TcpProxy proxy = new TcpProxy(new ServerSocket(0, 128, InetAddress.getLoopbackAddress()), port);
            spawn(proxy::accept);
            return proxy;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Closes every connection, and hangs up on new ones. */
    public synchronized void cut() {
        mode = Mode.CUT;
        connections.forEach(Connection::close);
    }

    /** Keeps connections open and accepts new ones, but lets nothing through, not even a hang-up. */
    public void blackHole() {
        mode = Mode.BLACK_HOLE;
    }

    /** Lets requests through and loses what comes back. */
    public void dropReplies() {
        mode = Mode.DROP_REPLIES;
    }

    /** Closes each connection once it has carried this many bytes of replies. */
    public void limitReplies(long bytes) {
        replyLimit = bytes;
    }

    /** Forwards again. Connections that lost bytes are closed, since TCP never leaves a gap in a stream. */
    public synchronized void restore() {
        mode = Mode.OPEN;
        connections.stream().filter(connection -> connection.damaged).forEach(Connection::close);
    }

    /**
     * Acts once, when a request with this text has arrived and before it is passed on. A test uses it to inject a fault
     * at an exact point.
     */
    public Future<Void> before(String text, Runnable action) {
        Trigger trigger = new Trigger(text, action, new CompletableFuture<>());
        triggers.add(trigger);
        return trigger.fired();
    }

    private void fireTriggers(String requests) {
        for (Trigger trigger : triggers) {
            if (requests.contains(trigger.text()) && triggers.remove(trigger)) {
                trigger.action().run();
                trigger.fired().complete(null);
            }
        }
    }

    @Override
    public void close() {
        closeQuietly(listener);
        cut();
    }

    private void accept() throws IOException {
        while (!listener.isClosed()) {
            Connection connection = new Connection(listener.accept());
            spawn(connection::open);
        }
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            // It is closed either way.
        }
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void spawn(Work work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (IOException e) {
                        // A closed socket is how each of these threads ends.
                    }
                },
                "tcp-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    private final class Connection {
        private final Socket client;
        private final Socket server = new Socket();
        private volatile boolean damaged;

        Connection(Socket client) {
            this.client = client;
            connections.add(this);
        }

        void open() throws IOException {
            try {
                if (mode != Mode.CUT) {
                    server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), target));
                    client.setTcpNoDelay(true);
                    server.setTcpNoDelay(true);
                    spawn(() -> forward(server, client, true));
                }
            } finally {
                if (!server.isConnected()) {
                    close();
                }
            }
            forward(client, server, false);
        }

        private void forward(Socket from, Socket to, boolean replies) throws IOException {
            byte[] buffer = new byte[16 * 1024];
            String recent = "";
            try {
                long replied = 0;
                for (int size;
                        replied < replyLimit && (size = from.getInputStream().read(buffer)) > 0; ) {
                    replied += replies ? size : 0;
                    if (!replies && !triggers.isEmpty()) {
                        recent = recent.substring(Math.max(0, recent.length() - MAX_TRIGGER_LENGTH))
                                + new String(buffer, 0, size, ISO_8859_1);
                        fireTriggers(recent);
                    } else {
                        recent = "";
                    }
                    if (passes(replies)) {
                        to.getOutputStream().write(buffer, 0, size);
                    }
                }
            } finally {
                if (passes(replies)) {
                    close();
                }
            }
        }

        private boolean passes(boolean reply) {
            synchronized (TcpProxy.this) {
                boolean lost = mode == Mode.BLACK_HOLE || (reply && mode == Mode.DROP_REPLIES);
                damaged |= lost;
                return !lost;
            }
        }

        void close() {
            connections.remove(this);
            closeQuietly(client);
            closeQuietly(server);
        }
    }
}
