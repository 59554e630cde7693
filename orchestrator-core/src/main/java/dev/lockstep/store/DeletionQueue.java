package dev.lockstep.store;

import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Subtrees that are on their way out. One can be far too large for a transaction, so the transaction that gives it up
 * only marks it, and the coordinator deletes it in batches, as will its successor.
 */
public final class DeletionQueue {
    private static final int BATCH = 500;

    private final Tree tree;

    public DeletionQueue(Tree tree) {
        this.tree = tree;
    }

    public static Op mark(String path) {
        return Op.create(Layout.named(Layout.TRASH, path));
    }

    /** The next deletions, children first. It is empty when the trash is. */
    public List<Op> nextBatch() {
        Set<String> doomed = new LinkedHashSet<>();
        for (String mark : tree.children(Layout.TRASH)) {
            String root = Layout.unescape(mark);
            if (tree.read(root).isPresent() && !collect(root, tree.children(root), doomed)) {
                break;
            }
            doomed.add(Layout.TRASH + "/" + mark);
            if (doomed.size() >= BATCH) {
                break;
            }
        }
        return doomed.stream().map(Op::delete).toList();
    }

    /** Adds as much of a subtree as fits, and tells whether that was all of it. */
    private boolean collect(String path, List<String> names, Set<String> doomed) {
        List<String> children = Layout.below(path, names.subList(0, Math.min(names.size(), BATCH)));
        List<List<String>> grandchildren = children.isEmpty() ? List.of() : tree.children(children);
        for (int at = 0; at < children.size(); at++) {
            if (doomed.size() >= BATCH || !collect(children.get(at), grandchildren.get(at), doomed)) {
                return false;
            }
        }
        if (children.size() < names.size()) {
            return false;
        }
        doomed.add(path);
        return true;
    }
}
