package dev.lockstep.store;

import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Subtrees that wait to be deleted. One can be far too large for a transaction, so a transaction only marks it, and
 * whichever agent is coordinator deletes it in batches.
 */
public final class DeletionQueue {
    private static final int BATCH_SIZE = 500;

    private final Tree tree;

    public DeletionQueue(Tree tree) {
        this.tree = tree;
    }

    public static Op mark(String path) {
        return Op.create(markOf(path));
    }

    /** The node that exists while a subtree waits to be deleted. */
    public static String markOf(String path) {
        return Layout.named(Layout.TRASH, path);
    }

    /** The root of the subtree that such a node stands for. */
    public static String markedBy(String mark) {
        return Layout.unescape(Layout.lastSegment(mark));
    }

    /** The next deletions, children first. Empty if nothing is marked. */
    public List<Op> nextBatch() {
        Set<String> batch = new LinkedHashSet<>();
        for (String mark : tree.children(Layout.TRASH)) {
            String root = Layout.unescape(mark);
            if (tree.read(root).isPresent() && !collect(root, tree.children(root), batch)) {
                break;
            }
            batch.add(Layout.TRASH + "/" + mark);
            if (batch.size() >= BATCH_SIZE) {
                break;
            }
        }
        return batch.stream().map(Op::delete).toList();
    }

    /** Adds as much of a subtree as fits, and returns whether that was all of it. */
    private boolean collect(String path, List<String> names, Set<String> batch) {
        List<String> children = Layout.below(path, names.subList(0, Math.min(names.size(), BATCH_SIZE)));
        List<List<String>> grandchildren = children.isEmpty() ? List.of() : tree.children(children);
        for (int at = 0; at < children.size(); at++) {
            if (batch.size() >= BATCH_SIZE || !collect(children.get(at), grandchildren.get(at), batch)) {
                return false;
            }
        }
        if (children.size() < names.size()) {
            return false;
        }
        batch.add(path);
        return true;
    }
}
