package dev.lockstep.coordination;

import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * One party's membership in a round of a {@link PartyBarrier}, from its release until all parties have finished.
 *
 * <p>The first party leads the round. It watches every {@link PartyNode}, while the others watch only their own and the
 * leader's, which keeps the traffic linear. When all have finished, or one's node has vanished, the leader writes that
 * to all nodes in one transaction. A party that has finished keeps its node until then, so a missing node always means
 * a party that died.
 */
public final class PartyRound {
    private static final int VERSION_ON_ENTRY = 1;

    private final Tree tree;
    private final String party;
    private final List<String> watched;
    private final Set<String> working;
    private final Set<String> lost = new TreeSet<>();

    PartyRound(Tree tree, String party, List<String> watched) {
        this.tree = tree;
        this.party = party;
        this.watched = watched;
        this.working = new HashSet<>(watched);
    }

    /** The parties whose nodes a party watches. The round's leader comes first. */
    static List<String> toWatch(String party, List<String> inside) {
        String leader = inside.get(0);
        return party.equals(leader) ? inside : List.of(leader, party);
    }

    /** Marks this party's work as done. */
    public void finish() throws InterruptedException {
        // The expected version keeps this from overwriting a BROKEN state that the leader has written.
        Op finish = new Op.Update(
                PartyNode.path(party), new PartyNode(PartyNode.State.FINISHED).encode(), VERSION_ON_ENTRY);
        StoreCalls.retryUntil(Deadline.never(), () -> StoreCalls.tryCommit(tree, finish));
    }

    /**
     * Waits until every party has finished, or one is lost. The leader monitors the others in this call, so call it at
     * once, and do the work on another thread.
     *
     * @return the parties that were lost; empty if all have finished
     */
    public List<String> awaitEnd() throws InterruptedException {
        ChangedPaths.awaitCondition(
                tree, watched.stream().map(PartyNode::path).toList(), Deadline.never(), this::hasEnded);
        return lost.stream().map(PartyNode::who).toList();
    }

    private boolean hasEnded(Set<String> changedPaths) {
        List<String> paths = List.copyOf(changedPaths);
        List<Optional<Node>> nodes = tree.read(paths);
        for (int at = 0; at < paths.size(); at++) {
            String other = Layout.lastSegment(paths.get(at));
            if (nodes.get(at).isEmpty()) {
                lost.add(other);
            } else if (PartyNode.decode(nodes.get(at).get()).state() == PartyNode.State.FINISHED) {
                working.remove(other);
            }
        }
        // Read last: a party that left normally did so after the round's end was written to this node too, and is not
        // lost.
        Node own = PartyNode.readOwn(tree, party);
        PartyNode content = PartyNode.decode(own);
        if (content.state() == PartyNode.State.DISMISSED || content.state() == PartyNode.State.BROKEN) {
            lost.clear();
            lost.addAll(content.parties());
            return true;
        }
        if (!party.equals(watched.get(0))) {
            return !lost.isEmpty();
        }
        return (working.isEmpty() || !lost.isEmpty()) && announceEnd();
    }

    /**
     * Writes the round's end to every node. Returns false if another node has vanished meanwhile; that change makes the
     * leader try again.
     */
    private boolean announceEnd() {
        PartyNode end = lost.isEmpty()
                ? new PartyNode(PartyNode.State.DISMISSED)
                : new PartyNode(PartyNode.State.BROKEN, firstLost());
        return StoreCalls.tryCommit(
                tree,
                watched.stream()
                        .filter(other -> !lost.contains(other))
                        .map(other -> Op.update(PartyNode.path(other), end.encode()))
                        .toList());
    }

    /** Only two are named, so that the transaction that writes them to every node stays small. */
    private List<String> firstLost() {
        return lost.stream().limit(2).toList();
    }
}
