package dev.lockstep.client.internal;

import dev.lockstep.job.state.JobRecord;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.List;

/** Finds the job that a user names, even one that was just submitted through another ZooKeeper server. */
final class JobLookup {
    private JobLookup() {}

    static JobRecord find(Tree tree, String idOrName) {
        Jobs jobs = new Jobs(tree);
        tree.sync();
        return jobs.find(idOrName)
                .or(() -> {
                    waitForEarlierWrites(tree);
                    return jobs.find(idOrName);
                })
                .orElseThrow(() -> new NoSuchJobException(idOrName));
    }

    /**
     * ZooKeeper's leader answers a sync at once, even if it has yet to apply a write that a follower has confirmed. A
     * transaction is ordered after all earlier writes on every server. It costs a disk write, so it is sent only when
     * the job seems not to exist.
     */
    private static void waitForEarlierWrites(Tree tree) {
        try {
            tree.commit(List.of(Op.exists(Layout.JOBS)));
        } catch (ConflictException e) {
            // A rejected transaction is ordered after earlier writes too.
        }
    }
}
