package dev.lockstep.host;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Assigns GPU ids to tasks. The coordinator only counts a worker's GPUs, and does not choose among them. */
final class Gpus {
    private final List<String> all;
    private final Set<String> taken = new HashSet<>();

    Gpus(List<String> all) {
        this.all = all;
    }

    /** Takes the first free GPUs, or returns nothing if there are too few. */
    synchronized Optional<List<String>> take(long count) {
        List<String> free = count == 0
                ? List.of()
                : all.stream().filter(id -> !taken.contains(id)).limit(count).toList();
        if (free.size() < count) {
            return Optional.empty();
        }
        taken.addAll(free);
        return Optional.of(free);
    }

    synchronized void release(List<String> ids) {
        ids.forEach(taken::remove);
    }
}
