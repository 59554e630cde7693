package dev.lockstep.coordination;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * One party's side of a barrier for N scripts. The tree must belong to a pinned session, since the party leaves when
 * that session ends.
 *
 * <p>A party creates a {@link PartyNode} and a ticket. The party that finds itself N-th in the queue deletes the first
 * N tickets and marks their parties' nodes as released, in one transaction. So each ticket counts once, and later
 * arrivals form the next round. A party that times out deletes its ticket, so it is either released or not counted,
 * never both. Every node is ephemeral.
 */
public final class PartyBarrier {
    /** Limited because all parties are released in one transaction. */
    public static final int MAX_PARTIES = 1_000;

    /** A place in the queue, named {@code barrier~party~parties~stays~number}. */
    private record Ticket(String path, String party, int parties, boolean stays, long number) {
        static Ticket parse(String name) {
            String[] parts = name.split("~", -1);
            return new Ticket(
                    Layout.PARTIES + "/" + name,
                    parts[1],
                    Integer.parseInt(parts[2]),
                    Boolean.parseBoolean(parts[3]),
                    Long.parseLong(parts[4]));
        }
    }

    private final Tree tree;
    private final String name;
    private final int parties;
    private final String party;
    /**
     * Starts each ticket's name. It is a hash of the barrier's name, since a thousand long names would not fit into a
     * transaction.
     */
    private final String prefix;

    /** {@code who} describes this party in the messages that the others print. */
    public PartyBarrier(Tree tree, String name, int parties, String who) {
        check(name, parties);
        this.tree = tree;
        this.name = name;
        this.parties = parties;
        this.party = PartyNode.newParty(who);
        this.prefix = Hashing.sha256().hashString(name, UTF_8).toString().substring(0, 24) + "~";
    }

    public static void check(String name, int parties) {
        NodeNames.check("barrier", name);
        if (parties < 1 || parties > MAX_PARTIES) {
            throw new RefusedException("a barrier is for 1 to " + MAX_PARTIES + " parties, not " + parties);
        }
    }

    /** Waits for the others. Returns false if the deadline came first. */
    public boolean pass(Deadline deadline) throws InterruptedException {
        return arrive(false, deadline).isPresent();
    }

    /**
     * Waits for the others, and joins a round with those that also called this method. Empty if the deadline came
     * first.
     */
    public Optional<PartyRound> enter(Deadline deadline) throws InterruptedException {
        return arrive(true, deadline).map(node -> new PartyRound(tree, party, node.parties()));
    }

    /** The parties that are waiting at this barrier, in order of arrival. */
    public List<String> waiting() {
        return queue().stream().map(ticket -> PartyNode.who(ticket.party())).toList();
    }

    private Optional<PartyNode> arrive(boolean stays, Deadline deadline) throws InterruptedException {
        String ticket = Layout.PARTIES + "/" + prefix + party + "~" + parties + "~" + stays + "~";
        // Safe to repeat: a second transaction fails, because the party's node exists.
        StoreCalls.retryUntil(
                deadline,
                () -> StoreCalls.tryCommit(
                        tree,
                        Op.createEphemeral(PartyNode.path(party), new PartyNode(PartyNode.State.WAITING).encode()),
                        new Op.Create(ticket, Bytes.EMPTY, Op.Mode.EPHEMERAL_SEQUENTIAL)));
        boolean released = StoreCalls.retryUntil(deadline, this::releaseFullRounds)
                || ChangedPaths.awaitCondition(tree, List.of(PartyNode.path(party)), deadline, changed -> isReleased());
        if (!released && withdraw()) {
            return Optional.empty();
        }
        PartyNode node =
                StoreCalls.retryUntil(Deadline.never(), () -> PartyNode.decode(PartyNode.readOwn(tree, party)));
        // The round may have broken before this party saw it begin. The party then watches only its own node.
        return Optional.of(node.state() == PartyNode.State.INSIDE ? node : new PartyNode(node.state(), List.of(party)));
    }

    /** Returns true once this party is released, or false once fewer than N are in the queue up to and including it. */
    private boolean releaseFullRounds() {
        while (true) {
            List<Ticket> queue = queue();
            Optional<Ticket> own = own(queue);
            if (own.isEmpty()) {
                return true;
            }
            Ticket first = queue.get(0);
            if (first.parties() != parties && withdraw()) {
                throw new RefusedException("barrier " + name + " is set for " + first.parties() + " parties, not "
                        + parties + ", by " + Text.printable(PartyNode.who(first.party())) + ", who is waiting there");
            }
            List<Ticket> round = queue.stream()
                    .filter(ticket -> ticket.parties() == parties
                            && ticket.number() <= own.get().number())
                    .limit(parties)
                    .toList();
            if (round.size() < parties) {
                return false;
            }
            StoreCalls.tryCommit(tree, release(round));
        }
    }

    private static List<Op> release(List<Ticket> round) {
        List<String> inside =
                round.stream().filter(Ticket::stays).map(Ticket::party).toList();
        List<Op> operations = new ArrayList<>();
        for (Ticket ticket : round) {
            List<String> toWatch = ticket.stays() ? PartyRound.toWatch(ticket.party(), inside) : List.of();
            operations.add(Op.delete(ticket.path()));
            operations.add(
                    Op.update(PartyNode.path(ticket.party()), new PartyNode(PartyNode.State.INSIDE, toWatch).encode()));
        }
        return operations;
    }

    private boolean isReleased() {
        return PartyNode.decode(PartyNode.readOwn(tree, party)).state() != PartyNode.State.WAITING;
    }

    /** Returns false if it is too late, because the party has been released. */
    private boolean withdraw() {
        return own(queue())
                .filter(ticket ->
                        StoreCalls.tryCommit(tree, Op.delete(ticket.path()), Op.delete(PartyNode.path(party))))
                .isPresent();
    }

    private Optional<Ticket> own(List<Ticket> queue) {
        return queue.stream().filter(ticket -> ticket.party().equals(party)).findFirst();
    }

    private List<Ticket> queue() {
        return tree.children(Layout.PARTIES).stream()
                .filter(child -> child.startsWith(prefix))
                .map(Ticket::parse)
                .sorted(Comparator.comparingLong(Ticket::number))
                .toList();
    }
}
