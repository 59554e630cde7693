package dev.lockstep.cli.common;

import com.google.common.net.HostAndPort;
import dev.lockstep.value.RefusedException;
import java.net.InetSocketAddress;

/** The value of {@code --listen}, for a command that serves HTTP. */
public final class ListenAddress {
    private ListenAddress() {}

    public static InetSocketAddress parse(String text) {
        try {
            HostAndPort parsed = HostAndPort.fromString(text);
            InetSocketAddress address = new InetSocketAddress(parsed.getHost(), parsed.getPort());
            if (!parsed.getHost().isEmpty() && !address.isUnresolved()) {
                return address;
            }
        } catch (IllegalArgumentException | IllegalStateException malformed) {
            // Refused below, like a host that does not exist.
        }
        throw new RefusedException("--listen takes HOST:PORT of this host, such as 0.0.0.0:7070, not '" + text + "'");
    }
}
