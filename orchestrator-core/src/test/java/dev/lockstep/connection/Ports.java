package dev.lockstep.connection;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Ports for servers that start later, or again. They lie below those that the system hands out, and each of the test
 * JVMs that run side by side has its own, so nobody takes one meanwhile.
 */
public final class Ports {
    private static final AtomicInteger NEXT =
            new AtomicInteger(10_000 + 5_500 * Integer.getInteger("lockstep.fork", 0) + new Random().nextInt(4_500));

    private Ports() {}

    public static int free() {
        while (true) {
            try (ServerSocket socket = new ServerSocket(NEXT.getAndIncrement(), 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (BindException taken) {
                // Try the next port.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
