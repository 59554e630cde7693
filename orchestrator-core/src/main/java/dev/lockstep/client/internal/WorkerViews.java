package dev.lockstep.client.internal;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import dev.lockstep.coordination.Election;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.Tree;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Builds a {@link WorkerView} of each worker. The maps are keyed by registration, and ordered by the workers' names.
 */
record WorkerViews(Tree tree) {
    /** The running tasks of one phase on one worker. */
    private record Load(int tasks, ToIntFunction<Resources> slotsEach) {}

    Map<String, WorkerView> withoutLoad() {
        return read(ImmutableListMultimap.of());
    }

    Map<String, WorkerView> withLoad(Function<PhaseId, ToIntFunction<Resources>> slotsPerTask) {
        ListMultimap<String, Load> loads = ArrayListMultimap.create();
        List<String> barriers = Layout.below(Layout.BARRIERS, tree.children(Layout.BARRIERS));
        List<List<String>> memberNames = tree.children(barriers);
        for (int at = 0; at < barriers.size(); at++) {
            if (!memberNames.get(at).isEmpty()) {
                ToIntFunction<Resources> slots =
                        slotsPerTask.apply(PhaseId.parse(Layout.lastSegment(barriers.get(at))));
                for (Member member :
                        Codec.decodeAll(tree.read(Layout.below(barriers.get(at), memberNames.get(at))), Member.class)) {
                    loads.put(member.registration(), new Load(member.running().size(), slots));
                }
            }
        }
        return read(loads);
    }

    private Map<String, WorkerView> read(ListMultimap<String, Load> loads) {
        Workers workers = new Workers(tree);
        Optional<String> coordinator = Election.leader(tree);
        Set<String> drained = workers.drained();
        Map<String, WorkerView> views = new LinkedHashMap<>();
        for (WorkerInfo worker : workers.list()) {
            List<Load> own = loads.get(worker.registration());
            views.put(
                    worker.registration(),
                    new WorkerView(
                            worker.name(),
                            worker.logUrl() == null
                                    ? worker.host()
                                    : worker.logUrl().replaceFirst("^\\w+://([^/]*).*", "$1"),
                            coordinator.equals(Optional.of(worker.name())),
                            worker.resources().slots(),
                            own.stream()
                                    .mapToInt(load ->
                                            load.tasks() * load.slotsEach().applyAsInt(worker.resources()))
                                    .sum(),
                            own.stream().mapToInt(Load::tasks).sum(),
                            worker.labels(),
                            worker.resources().amounts(),
                            drained.contains(worker.name()),
                            worker.trouble(),
                            worker.format(),
                            limits(worker)));
        }
        return views;
    }

    private static @Nullable String limits(WorkerInfo worker) {
        if (worker.format() == Feature.FIRST_FORMAT) {
            return null;
        }
        return worker.cgroups() ? "cgroup" : "sampling";
    }
}
