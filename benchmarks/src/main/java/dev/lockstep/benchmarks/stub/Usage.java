package dev.lockstep.benchmarks.stub;

import java.util.List;

/**
 * The total ZooKeeper traffic of a coordinator and its workers.
 *
 * @param workerNotifications the watch notifications that workers received
 * @param workersWoken how many workers received at least one
 */
public record Usage(long requests, long bytes, long workerNotifications, long workersWoken) {
    /** Takes the counts of the coordinator, which comes first, and of its workers. */
    static Usage take(List<InProcessMember> members) {
        members.forEach(member -> member.tree().awaitNotifications());
        List<CountingTree.Counts> counts =
                members.stream().map(member -> member.tree().take()).toList();
        CountingTree.Counts all = counts.stream().reduce(CountingTree.Counts.NONE, CountingTree.Counts::plus);
        return new Usage(
                all.requests(),
                all.bytes(),
                all.notifications() - counts.get(0).notifications(),
                counts.stream()
                        .skip(1)
                        .filter(worker -> worker.notifications() > 0)
                        .count());
    }
}
