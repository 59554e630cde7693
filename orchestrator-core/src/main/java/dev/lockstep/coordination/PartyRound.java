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
 * One party's stay inside a {@link PartyBarrier}.
 *
 * <p>The first party is the usher: it watches every {@link PartyNode}, and the others watch only their own and the usher's,
 * which keeps the traffic linear. When all have finished, or one has vanished, the usher writes that to all seats in one
 * transaction. A party that has finished keeps its seat until then, so the dead never look like the finished.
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

    /** Whose seats a party watches, the usher's first. */
    static List<String> toWatch(String party, List<String> inside) {
        String usher = inside.get(0);
        return party.equals(usher) ? inside : List.of(usher, party);
    }

    /** Says that this party's work is done. */
    public void finish() throws InterruptedException {
        // The version keeps this from overwriting the news that the round has broken.
        Op finish = new Op.Update(
                PartyNode.path(party), new PartyNode(PartyNode.State.FINISHED).encode(), VERSION_ON_ENTRY);
        StoreCalls.retryUntil(Deadline.never(), () -> StoreCalls.tryCommit(tree, finish));
    }

    /**
     * Waits until every party has finished, or one is lost. The usher does its duty here, so call this at once, and
     * work on another thread.
     *
     * @return who was lost: nobody, if all have finished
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
        // Read last: whoever left in good order did so after the end was written here too.
        Node own = PartyNode.own(tree, party);
        PartyNode seat = PartyNode.decode(own);
        if (seat.state() == PartyNode.State.DISMISSED || seat.state() == PartyNode.State.BROKEN) {
            lost.clear();
            lost.addAll(seat.parties());
            return true;
        }
        if (!party.equals(watched.get(0))) {
            return !lost.isEmpty();
        }
        return (working.isEmpty() || !lost.isEmpty()) && announceEnd();
    }

    /** Fails if yet another seat has vanished, which is a change that brings us back here. */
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

    /** Few enough to fit into a transaction that writes them to every seat. */
    private List<String> firstLost() {
        return lost.stream().limit(2).toList();
    }
}
