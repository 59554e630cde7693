package dev.lockstep.connection;

import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.apache.zookeeper.client.HostProvider;

/**
 * Chooses the server to try next. Unlike ZooKeeper's own provider, it follows a local server to a new port, and limits
 * each attempt to 3 seconds.
 */
final class ServerRotation implements HostProvider {
    private static final Duration MAX_ATTEMPT_TIME = Duration.ofSeconds(3);
    private static final Duration PAUSE_BETWEEN_ROUNDS = Duration.ofMillis(200);

    private final ClusterAddress address;
    private final AtomicInteger attempts = new AtomicInteger();
    private volatile IntSupplier negotiatedMillis = () -> 0;
    private int position;

    ServerRotation(ClusterAddress address) {
        this.address = address;
        this.position =
                ThreadLocalRandom.current().nextInt(address.servers().current().size());
    }

    /** Sets the source of the session's negotiated timeout, which gives zero until a server has answered. */
    void useNegotiatedTimeout(IntSupplier negotiatedMillis) {
        this.negotiatedMillis = negotiatedMillis;
    }

    /**
     * ZooKeeper's timeout for one attempt is the session timeout divided by this. It is inflated, so that one silent
     * server cannot use up the time to connect.
     */
    @Override
    public int size() {
        int negotiated = negotiatedMillis.getAsInt();
        int timeout = negotiated > 0 ? negotiated : ZooKeeperHandle.millis(address.sessionTimeout());
        return Math.max(address.servers().current().size(), (int) (timeout / MAX_ATTEMPT_TIME.toMillis()));
    }

    @Override
    public InetSocketAddress next(long spinDelay) {
        List<HostAndPort> servers = address.servers().current();
        int failed = attempts.getAndIncrement();
        if (failed > 0 && failed % servers.size() == 0) {
            Uninterruptibles.sleepUninterruptibly(PAUSE_BETWEEN_ROUNDS);
        }
        position = (position + 1) % servers.size();
        return new InetSocketAddress(
                servers.get(position).getHost(), servers.get(position).getPort());
    }

    @Override
    public void onConnected() {
        attempts.set(0);
    }

    @Override
    public boolean updateServerList(Collection<InetSocketAddress> servers, InetSocketAddress current) {
        return false;
    }
}
