package dev.lockstep.benchmarks;

import java.util.List;

/**
 * What a coordinator and its workers have asked of ZooKeeper, together.
 *
 * @param workerNotifications what watches have told the workers
 * @param workersWoken how many were told anything
 */
record Usage(long requests, long bytes, long workerNotifications, long workersWoken) {
    /** Takes the counts of the coordinator, which comes first, and of its workers. */
    static Usage take(List<Actor> actors) {
        actors.forEach(actor -> actor.tree().catchUp());
        List<CountingTree.Counts> counts =
                actors.stream().map(actor -> actor.tree().take()).toList();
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
