package dev.lockstep.server;

import com.google.common.base.Splitter;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The servers of an ensemble, and which of them this one is.
 *
 * @param id this server's position among the peers, from 1
 */
public record Ensemble(int id, List<Peer> peers) {
    private static final int PEER_PORT = 2888;
    private static final int ELECTION_PORT = 3888;
    private static final int HIGHEST_PORT = 65_535;
    private static final Pattern PEER =
            Pattern.compile("(\\[[\\p{XDigit}:.]+]|[\\w.-]+)(?::([1-9]\\d{0,4}):([1-9]\\d{0,4}))?");

    /** A server, with its port for followers and its port for leader election. An IPv6 host is in brackets. */
    public record Peer(String host, int peerPort, int electionPort) {
        @Override
        public String toString() {
            return host + ":" + peerPort + ":" + electionPort;
        }
    }

    /** Reads {@code --id} and {@code --peers}: {@code HOST[:PEER_PORT:ELECTION_PORT]}, with commas between them. */
    public static Ensemble parse(int id, String list) {
        List<Peer> peers = Splitter.on(',')
                .trimResults()
                .splitToStream(list)
                .map(Ensemble::peer)
                .toList();
        if (peers.size() < 2) {
            throw new RefusedException("--peers names all servers of the ensemble, this one included;"
                    + " it takes three to survive the loss of one");
        }
        if (id < 1 || id > peers.size()) {
            throw new RefusedException("--id is this server's position in --peers, from 1 to " + peers.size());
        }
        Set<String> taken = new HashSet<>();
        for (Peer peer : peers) {
            if (!taken.add(peer.host + ":" + peer.peerPort) || !taken.add(peer.host + ":" + peer.electionPort)) {
                throw new RefusedException("--peers uses a port of " + peer.host + " twice; give each server on one"
                        + " host its own, as HOST:PEER_PORT:ELECTION_PORT");
            }
        }
        return new Ensemble(id, peers);
    }

    private static Peer peer(String text) {
        Matcher parts = PEER.matcher(text);
        if (parts.matches()) {
            Peer peer = parts.group(2) == null
                    ? new Peer(parts.group(1), PEER_PORT, ELECTION_PORT)
                    : new Peer(parts.group(1), Integer.parseInt(parts.group(2)), Integer.parseInt(parts.group(3)));
            if (Math.max(peer.peerPort, peer.electionPort) <= HIGHEST_PORT) {
                return peer;
            }
        }
        throw new RefusedException(
                "'" + Text.printable(text) + "' in --peers is not HOST or HOST:PEER_PORT:ELECTION_PORT");
    }

    public Peer self() {
        return peers.get(id - 1);
    }

    /** Many systems map the host's own name to a loopback address, where the other servers would never find it. */
    void requireReachableByName() {
        if (isLoopback(self()) && !peers.stream().allMatch(Ensemble::isLoopback)) {
            throw new RefusedException(self().host + " is a loopback address here, which the other servers cannot"
                    + " reach; put this host's real address in --peers, or add --listen 0.0.0.0:2181");
        }
    }

    private static boolean isLoopback(Peer peer) {
        InetSocketAddress address = new InetSocketAddress(peer.host, peer.peerPort);
        return !address.isUnresolved() && address.getAddress().isLoopbackAddress();
    }
}
