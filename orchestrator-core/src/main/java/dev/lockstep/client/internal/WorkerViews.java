package dev.lockstep.client.internal;

import dev.lockstep.coordination.Election;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.Tree;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToIntFunction;

/**
 * Builds a {@link WorkerView} of each worker. The maps are keyed by registration, and ordered by the workers' names.
 */
record WorkerViews(Tree tree) {
    Map<String, WorkerView> withoutLoad() {
        return read(Map.of(), Map.of());
    }

    Map<String, WorkerView> withLoad(ToIntFunction<PhaseId> slotsPerTask) {
        Map<String, Integer> running = new HashMap<>();
        Map<String, Integer> slotsUsed = new HashMap<>();
        List<String> barriers = Layout.below(Layout.BARRIERS, tree.children(Layout.BARRIERS));
        List<List<String>> memberNames = tree.children(barriers);
        for (int at = 0; at < barriers.size(); at++) {
            if (!memberNames.get(at).isEmpty()) {
                int slots = slotsPerTask.applyAsInt(PhaseId.parse(Layout.lastSegment(barriers.get(at))));
                for (Member member :
                        Codec.decodeAll(tree.read(Layout.below(barriers.get(at), memberNames.get(at))), Member.class)) {
                    running.merge(member.registration(), member.running().size(), Integer::sum);
                    slotsUsed.merge(
                            member.registration(), slots * member.running().size(), Integer::sum);
                }
            }
        }
        return read(running, slotsUsed);
    }

    private Map<String, WorkerView> read(Map<String, Integer> running, Map<String, Integer> slotsUsed) {
        Workers workers = new Workers(tree);
        Optional<String> coordinator = Election.leader(tree);
        Set<String> drained = workers.drained();
        Map<String, WorkerView> views = new LinkedHashMap<>();
        for (WorkerInfo worker : workers.list()) {
            views.put(
                    worker.registration(),
                    new WorkerView(
                            worker.name(),
                            worker.logUrl() == null
                                    ? worker.host()
                                    : worker.logUrl().replaceFirst("^\\w+://([^/]*).*", "$1"),
                            coordinator.equals(Optional.of(worker.name())),
                            worker.resources().slots(),
                            slotsUsed.getOrDefault(worker.registration(), 0),
                            running.getOrDefault(worker.registration(), 0),
                            worker.labels(),
                            worker.resources().amounts(),
                            drained.contains(worker.name()),
                            worker.trouble(),
                            worker.format()));
        }
        return views;
    }
}
