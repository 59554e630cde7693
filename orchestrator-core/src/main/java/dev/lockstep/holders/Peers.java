package dev.lockstep.holders;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.lockstep.connection.AgentClient;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The registered agents, as they were read a moment ago, and which of them have lately failed to answer. While ZooKeeper
 * is unreachable the last list stands. Safe for use by many threads.
 */
public final class Peers {
    /** A list is used for this long for each agent in it, so that ZooKeeper's load grows only with their number. */
    private static final long FRESH_NANOS_PER_AGENT = TimeUnit.MILLISECONDS.toNanos(200);

    private static final Duration AVOIDED_FOR = Duration.ofSeconds(30);

    private final Tree tree;
    private final AgentClient client;
    private final Cache<String, Boolean> failed =
            CacheBuilder.newBuilder().expireAfterWrite(AVOIDED_FOR).build();
    private @Nullable List<Peer> latest;
    private long readAt;
    private boolean stale;

    public Peers(Tree tree, AgentClient client) {
        this.tree = tree;
        this.client = client;
    }

    public synchronized List<Peer> all() {
        return latest != null && System.nanoTime() - readAt < FRESH_NANOS_PER_AGENT * latest.size()
                ? latest
                : current();
    }

    /** Reads them anew, before a decision that rests on an agent's absence. */
    public synchronized List<Peer> current() {
        try {
            tree.sync();
            Workers workers = new Workers(tree);
            Set<String> drained = workers.drained();
            latest = workers.list().stream()
                    .filter(worker -> worker.logUrl() != null)
                    .map(worker -> new Peer(worker, drained.contains(worker.name()), client))
                    .toList();
            stale = false;
        } catch (UnreachableException | FencedException e) {
            stale = true;
            if (latest == null) {
                throw e;
            }
        }
        readAt = System.nanoTime();
        return latest;
    }

    /** Whether the last try to read them has failed, so that others may have joined. */
    public synchronized boolean isStale() {
        return stale;
    }

    public Optional<Peer> named(String name) {
        return all().stream()
                .filter(peer -> peer.name().equals(name))
                .findAny()
                .or(() -> current().stream()
                        .filter(peer -> peer.name().equals(name))
                        .findAny());
    }

    void onFailure(Peer peer) {
        failed.put(peer.info().registration(), true);
    }

    boolean hasFailed(Peer peer) {
        return failed.getIfPresent(peer.info().registration()) != null;
    }

    /**
     * The places for another copy, the best first: agents that answer, that are not drained, and that share no host with a
     * holder.
     *
     * @param holders the agents that have a copy, or must not get one
     */
    public List<Peer> forCopy(List<Peer> agents, String key, Set<String> holders) {
        Set<String> hosts = agents.stream()
                .filter(peer -> holders.contains(peer.name()))
                .map(peer -> peer.info().host())
                .collect(Collectors.toSet());
        return agents.stream()
                .filter(peer -> !holders.contains(peer.name()))
                .sorted(Comparator.comparing(this::hasFailed)
                        .thenComparing(Peer::drained)
                        .thenComparing(peer -> hosts.contains(peer.info().host()))
                        .thenComparing(Peer.inOrderFor(key)))
                .toList();
    }
}
