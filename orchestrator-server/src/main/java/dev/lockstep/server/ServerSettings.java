package dev.lockstep.server;

import com.google.common.net.InetAddresses;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.Tls;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The settings of a ZooKeeper server, standalone or in an ensemble.
 *
 * @param folder for its data; one server at a time can use it
 * @param listen where clients connect; port 0 picks a free one
 */
public record ServerSettings(Path folder, InetSocketAddress listen, ClusterKey key, Optional<Tls> tls) {
    /** Sessions expire on a tick, so a short one makes for quick failover. */
    static final int TICK_MILLIS = 250;

    static final int MIN_SESSION_MILLIS = 1000;
    static final int MAX_SESSION_MILLIS = 10 * 60 * 1000;
    static final int CONNECTION_BACKLOG = 1024;

    /**
     * How often empty containers are removed. A gate is a container, so this is how soon it opens after its last holder
     * has died.
     */
    static final int CONTAINER_CHECK_MILLIS = 1000;

    /** On 127.0.0.1, without TLS. */
    public static ServerSettings loopback(Path folder, int port, ClusterKey key) {
        return new ServerSettings(
                folder, new InetSocketAddress(InetAddresses.forString("127.0.0.1"), port), key, Optional.empty());
    }
}
