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
    /** A text may be split between two reads. */
    private static final int LONGEST_TRIPWIRE = 100;

    private enum Mode {
        OPEN,
        CUT,
        BLACK_HOLE,
        DROP_REPLIES
    }

    private final ServerSocket listener;
    private final int target;
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    private final Set<Tripwire> tripwires = ConcurrentHashMap.newKeySet();
    private volatile Mode mode = Mode.OPEN;

    private record Tripwire(String text, Runnable action, CompletableFuture<Void> tripped) {}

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

    /** Forwards again. Connections that lost bytes are closed, since TCP never leaves a gap in a stream. */
    public synchronized void restore() {
        mode = Mode.OPEN;
        connections.stream().filter(connection -> connection.damaged).forEach(Connection::close);
    }

    /** Acts once, when a request with this text has arrived and before it is passed on. That times a fault exactly. */
    public Future<Void> before(String text, Runnable action) {
        Tripwire tripwire = new Tripwire(text, action, new CompletableFuture<>());
        tripwires.add(tripwire);
        return tripwire.tripped();
    }

    private void trip(String requests) {
        for (Tripwire tripwire : tripwires) {
            if (requests.contains(tripwire.text()) && tripwires.remove(tripwire)) {
                tripwire.action().run();
                tripwire.tripped().complete(null);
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
                    spawn(() -> pump(server, client, true));
                }
            } finally {
                if (!server.isConnected()) {
                    close();
                }
            }
            pump(client, server, false);
        }

        private void pump(Socket from, Socket to, boolean replies) throws IOException {
            byte[] buffer = new byte[16 * 1024];
            String recent = "";
            try {
                for (int size; (size = from.getInputStream().read(buffer)) > 0; ) {
                    if (!replies && !tripwires.isEmpty()) {
                        recent = recent.substring(Math.max(0, recent.length() - LONGEST_TRIPWIRE))
                                + new String(buffer, 0, size, ISO_8859_1);
                        trip(recent);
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
