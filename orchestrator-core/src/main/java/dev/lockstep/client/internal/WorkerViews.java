package dev.lockstep.client.internal;

import dev.lockstep.coordination.Election;
import dev.lockstep.job.Member;
import dev.lockstep.job.WorkerInfo;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Tree;
import dev.lockstep.store.Workers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads workers as users see them: by registration, in the order of their names. */
record WorkerViews(Tree tree) {
    Map<String, WorkerView> withoutLoad() {
        return read(Map.of());
    }

    Map<String, WorkerView> withLoad() {
        List<String> barriers = Layout.below(Layout.BARRIERS, tree.children(Layout.BARRIERS));
        List<List<String>> inside = tree.children(barriers);
        List<String> members = IntStream.range(0, barriers.size())
                .boxed()
                .flatMap(at -> Layout.below(barriers.get(at), inside.get(at)).stream())
                .toList();
        return read(Codec.decodeAll(tree.read(members), Member.class).stream()
                .collect(Collectors.toMap(
                        Member::registration, member -> member.running().size(), Integer::sum)));
    }

    private Map<String, WorkerView> read(Map<String, Integer> running) {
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
                            running.getOrDefault(worker.registration(), 0),
                            worker.labels(),
                            worker.resources().amounts(),
                            drained.contains(worker.name()),
                            worker.trouble()));
        }
        return views;
    }
}
