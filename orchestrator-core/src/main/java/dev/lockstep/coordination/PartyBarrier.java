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
 * One party's arrival at a barrier for N scripts. The tree must be pinned to one session, whose end
 * is the party's departure.
 *
 * <p>A party creates a {@link PartyNode} and a ticket. Whoever finds itself N-th in line deletes the first N tickets and
 * writes to their seats, in one transaction: so a ticket counts once, and later arrivals make up the next round. A party
 * that gives up deletes its ticket, and is either released or not counted, never both. Every node is ephemeral.
 */
public final class PartyBarrier {
    /** A release is one transaction. */
    public static final int MOST_PARTIES = 1_000;

    /** A place in line, named {@code barrier~party~parties~stays~number}. */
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
    /** The name's hash, since a thousand long names would not fit into a transaction. */
    private final String prefix;

    /** {@code who} is how the other parties will speak of this one. */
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
        if (parties < 1 || parties > MOST_PARTIES) {
            throw new RefusedException("a barrier is for 1 to " + MOST_PARTIES + " parties, not " + parties);
        }
    }

    /** Waits for the others. Returns false if the deadline came first. */
    public boolean pass(Deadline deadline) throws InterruptedException {
        return arrive(false, deadline).isPresent();
    }

    /** Waits for the others, and stays inside with those who do too. Empty if the deadline came first. */
    public Optional<PartyRound> enter(Deadline deadline) throws InterruptedException {
        return arrive(true, deadline).map(seat -> new PartyRound(tree, party, seat.parties()));
    }

    /** Those who wait at this barrier, first come first. */
    public List<String> waiting() {
        return line().stream().map(ticket -> PartyNode.who(ticket.party())).toList();
    }

    private Optional<PartyNode> arrive(boolean stays, Deadline deadline) throws InterruptedException {
        String ticket = Layout.PARTIES + "/" + prefix + party + "~" + parties + "~" + stays + "~";
        // If this is sent twice, the seat makes the second fail.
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
        PartyNode seat = StoreCalls.retryUntil(Deadline.never(), () -> PartyNode.decode(PartyNode.own(tree, party)));
        // A round can break before a slow party has seen it begin. Such a party has nobody left to watch.
        return Optional.of(seat.state() == PartyNode.State.INSIDE ? seat : new PartyNode(seat.state(), List.of(party)));
    }

    /** Returns true once this party is released, or false once fewer than N are in line up to it. */
    private boolean releaseFullRounds() {
        while (true) {
            List<Ticket> line = line();
            Optional<Ticket> own = own(line);
            if (own.isEmpty()) {
                return true;
            }
            Ticket first = line.get(0);
            if (first.parties() != parties && withdraw()) {
                throw new RefusedException("barrier " + name + " is set for " + first.parties() + " parties, not "
                        + parties + ", by " + Text.printable(PartyNode.who(first.party())) + ", who is waiting there");
            }
            List<Ticket> round = line.stream()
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
        return PartyNode.decode(PartyNode.own(tree, party)).state() != PartyNode.State.WAITING;
    }

    /** Returns false if it is too late, because the party has been released. */
    private boolean withdraw() {
        return own(line())
                .filter(ticket ->
                        StoreCalls.tryCommit(tree, Op.delete(ticket.path()), Op.delete(PartyNode.path(party))))
                .isPresent();
    }

    private Optional<Ticket> own(List<Ticket> line) {
        return line.stream().filter(ticket -> ticket.party().equals(party)).findFirst();
    }

    private List<Ticket> line() {
        return tree.children(Layout.PARTIES).stream()
                .filter(child -> child.startsWith(prefix))
                .map(Ticket::parse)
                .sorted(Comparator.comparingLong(Ticket::number))
                .toList();
    }
}
