package dev.lockstep.process.tree;

import com.google.common.collect.Maps;
import dev.lockstep.process.tree.ProcessTable.Entry;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Adds up the CPU time of a process tree from its samples. The time of a process that has ended passes to the parent that
 * waits for it. That of an orphan passes to no member, so its last sample is kept.
 */
final class CpuLedger {
    private final long rootPid;
    private Map<Long, Entry> living = Map.of();
    private long endedOrphans;

    /** The last samples of the root and of those that ended with it. */
    private long endedWithRoot;

    CpuLedger(long rootPid) {
        this.rootPid = rootPid;
    }

    /** The members of the last sample, by pid. */
    Map<Long, Entry> living() {
        return living;
    }

    void onSample(List<Entry> members) {
        Map<Long, Entry> now = Maps.uniqueIndex(members, Entry::pid);
        Predicate<Entry> ended =
                before -> !now.containsKey(before.pid()) || !before.isSameProcess(now.get(before.pid()));
        for (Entry process : living.values()) {
            Entry heir = process;
            // A pid that was reused while the sample was read could make a cycle of parents.
            for (int steps = 0;
                    ended.test(heir) && living.containsKey(heir.parent()) && steps < living.size();
                    steps++) {
                heir = living.get(heir.parent());
            }
            if (ended.test(heir)) {
                endedWithRoot += heir.pid() == rootPid ? process.cpuMillis() : 0;
                endedOrphans += heir.pid() == rootPid ? 0 : process.cpuMillis();
            }
        }
        living = now;
    }

    /** {@code ofRoot} is what the kernel reported when the root ended, or 0. */
    long totalMillis(long ofRoot) {
        long total = endedOrphans + Math.max(endedWithRoot, ofRoot);
        for (Entry process : living.values()) {
            total += process.cpuMillis();
        }
        return total;
    }
}
