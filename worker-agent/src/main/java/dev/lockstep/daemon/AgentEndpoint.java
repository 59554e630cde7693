package dev.lockstep.daemon;

import dev.lockstep.artifacts.AgentStores;
import dev.lockstep.connection.Tls;
import dev.lockstep.daemon.http.AgentMetrics;
import dev.lockstep.daemon.http.AgentServer;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.process.os.Cgroups;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the agent's HTTP server, and works out the address at which others reach it. The workers of a local run have no
 * server, because their logs are read directly from files.
 */
final class AgentEndpoint implements AutoCloseable {
    private final AgentSettings settings;
    private final AgentStores stores;
    private final Supplier<AgentMetrics> metrics;
    private @Nullable AgentServer server;
    private @Nullable InetSocketAddress bound;

    AgentEndpoint(AgentSettings settings, AgentStores stores, Supplier<AgentMetrics> metrics) {
        this.stores = stores;
        this.settings = settings;
        this.metrics = metrics;
    }

    /** Listens on the address of {@code --listen}. Without that option, the first registration picks the address. */
    synchronized void open() {
        if (settings.listen() != null) {
            listenOn(settings.listen());
        }
    }

    /** Describes the worker for a new registration, given this host's address on its connection to ZooKeeper. */
    synchronized WorkerInfo describe(InetAddress localAddress) {
        if (settings.listen() == null
                && !settings.machine().local()
                && (bound == null || !bound.getAddress().equals(localAddress))) {
            listenOn(new InetSocketAddress(localAddress, 0));
        }
        InetAddress address =
                bound == null || bound.getAddress().isAnyLocalAddress() ? localAddress : bound.getAddress();
        String host = Objects.requireNonNullElse(settings.advertise(), address.getHostAddress());
        return WorkerInfo.of(
                        settings.name(),
                        UUID.randomUUID().toString(),
                        host,
                        server == null ? null : server.url(host),
                        settings.labels(),
                        settings.resources(),
                        settings.mayCoordinate())
                .withArtifactStore(settings.storage().artifactStore())
                .withCgroups(Cgroups.ofThisProcess().isPresent());
    }

    private void listenOn(InetSocketAddress address) {
        close();
        try {
            server = AgentServer.start(
                    address,
                    settings.machine().folder(),
                    stores,
                    settings.address().key(),
                    settings.address().tls().map(Tls::serverContext).orElse(null),
                    metrics);
            bound = address;
        } catch (IOException e) {
            throw new RefusedException(
                    "cannot listen on " + address.getHostString() + ":" + address.getPort() + ": " + e.getMessage(), e);
        }
    }

    @Override
    public synchronized void close() {
        if (server != null) {
            server.close();
            server = null;
        }
    }
}
