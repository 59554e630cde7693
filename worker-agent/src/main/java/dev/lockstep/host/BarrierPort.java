package dev.lockstep.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.value.Text;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The loopback socket that one gang member's {@code lockstep barrier} connects to. The {@code bin/lockstep} script
 * sends a token as one line, and receives one line: {@code passed}, or the reason for failure. Calls are served one at
 * a time.
 */
final class BarrierPort implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BarrierPort.class);
    private static final int BACKLOG = 16;
    private static final int TOKEN_WAIT_MILLIS = 30_000;

    private final ServerSocket server;
    private final String token = UUID.randomUUID().toString();
    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>(1);

    /** Listens on a free port other than {@code gangPort}, which the gang was given for its own use. */
    BarrierPort(int gangPort) throws IOException {
        ServerSocket first = listen();
        if (first.getLocalPort() == gangPort) {
            try (first) {
                server = listen();
            }
        } else {
            server = first;
        }
    }

    private static ServerSocket listen() throws IOException {
        // bin/lockstep connects to this address, even where the JVM would prefer ::1.
        return new ServerSocket(0, BACKLOG, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    }

    /** The value of {@code LOCKSTEP_BARRIER}. */
    String address() {
        return server.getLocalPort() + ":" + token;
    }

    /** Serves calls until it is closed. */
    void serve(Runnable onArrival) {
        byte[] expected = (token + "\n").getBytes(UTF_8);
        while (!server.isClosed()) {
            try (Socket caller = server.accept()) {
                caller.setSoTimeout(TOKEN_WAIT_MILLIS);
                if (MessageDigest.isEqual(expected, caller.getInputStream().readNBytes(expected.length))) {
                    onArrival.run();
                    caller.getOutputStream().write((answers.take() + "\n").getBytes(UTF_8));
                }
            } catch (IOException e) {
                LOG.debug("a call of the barrier broke off", e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return;
            }
        }
    }

    void answer(@Nullable String failure) {
        answers.offer(failure == null ? "passed" : Text.printable(failure));
    }

    @Override
    public void close() {
        try {
            server.close();
        } catch (IOException e) {
            LOG.debug("cannot close the barrier's port", e);
        }
        answer("this task has ended");
    }
}
