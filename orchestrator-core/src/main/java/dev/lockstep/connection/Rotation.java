package dev.lockstep.connection;

import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.zookeeper.client.HostProvider;

/** Which server to try next. Unlike ZooKeeper's own choice it follows a server that moves, and is in more of a hurry. */
final class Rotation implements HostProvider {
    private static final Duration LONGEST_ATTEMPT = Duration.ofSeconds(3);
    private static final Duration PAUSE_BETWEEN_ROUNDS = Duration.ofMillis(200);

    private final ClusterAddress address;
    private final AtomicInteger attempts = new AtomicInteger();
    private int position;

    Rotation(ClusterAddress address) {
        this.address = address;
        this.position =
                ThreadLocalRandom.current().nextInt(address.servers().current().size());
    }

    /** ZooKeeper gives each attempt the session timeout divided by this. One silent server must not use up our time. */
    @Override
    public int size() {
        return Math.max(address.servers().current().size(), (int)
                address.sessionTimeout().dividedBy(LONGEST_ATTEMPT));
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
