package dev.lockstep.events;

import dev.lockstep.store.Codec;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.ArrayList;
import java.util.List;

/** The list of the latest terms, in ZooKeeper. Its order is that of their elections, whatever the clocks say. */
public record Terms(Tree tree) {
    private static final int MOST = 500;

    /** Adds a term, unless its coordinator's node in the election has gone. */
    public void add(Term term, String electionNode) {
        List<String> names = tree.children(Layout.TERMS);
        List<Op> operations = new ArrayList<>(List.of(Op.exists(electionNode)));
        if (names.isEmpty() && tree.read(Layout.TERMS).isEmpty()) {
            operations.add(Op.create(Layout.TERMS));
        }
        operations.add(new Op.Create(Layout.TERMS + "/term", Codec.encode(term), Op.Mode.PERSISTENT_SEQUENTIAL));
        Layout.below(Layout.TERMS, names.subList(0, Math.max(0, names.size() + 1 - MOST)))
                .forEach(path -> operations.add(Op.delete(path)));
        try {
            tree.commit(operations);
        } catch (ConflictException e) {
            throw new FencedException("its place in the election is gone");
        }
    }

    /** A term's node never changes, so the same names give the same list. */
    List<String> names() {
        return tree.children(Layout.TERMS);
    }

    /** Oldest first. One that was added twice, because a reply was lost, is listed once. */
    List<Term> list(List<String> names) {
        return Codec.decodeAll(tree.read(Layout.below(Layout.TERMS, names)), Term.class).stream()
                .distinct()
                .toList();
    }

    /** Whether older terms may have been deleted from a list. */
    static boolean isFull(List<Term> terms) {
        return terms.size() >= MOST;
    }
}
