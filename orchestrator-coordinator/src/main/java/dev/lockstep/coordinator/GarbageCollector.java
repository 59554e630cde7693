package dev.lockstep.coordinator;

import dev.lockstep.store.Bundles;
import dev.lockstep.store.DeletionQueue;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Deletes the bundles that no job or schedule refers to, and the subtrees in the trash, a batch between decisions. */
final class GarbageCollector {
    private static final int BUNDLES_AT_ONCE = 500;

    private final Bundles bundles;
    private final DeletionQueue trash;
    private final Set<String> possiblyUnheld = new LinkedHashSet<>();
    private boolean trashMayHaveContent;

    GarbageCollector(Tree tree) {
        this.bundles = new Bundles(tree);
        this.trash = new DeletionQueue(tree);
    }

    void onHoldersChanged(String bundle) {
        possiblyUnheld.add(bundle);
    }

    void onTrash() {
        trashMayHaveContent = true;
    }

    /** The next transaction, which is empty when there is nothing to do. */
    List<Op> nextBatch() {
        while (!possiblyUnheld.isEmpty()) {
            List<String> some = possiblyUnheld.stream().limit(BUNDLES_AT_ONCE).toList();
            List<String> unheld = bundles.unheld(some);
            some.forEach(possiblyUnheld::remove);
            if (!unheld.isEmpty()) {
                return unheld.stream()
                        .flatMap(token -> bundles.drop(token).stream())
                        .toList();
            }
        }
        List<Op> deletions = trashMayHaveContent ? trash.nextBatch() : List.of();
        trashMayHaveContent = !deletions.isEmpty();
        return deletions;
    }
}
