package dev.lockstep.client.internal;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import dev.lockstep.coordination.Election;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.MailboxOwner;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.job.state.Kept;
import dev.lockstep.store.Absences;
import dev.lockstep.store.Codec;
import dev.lockstep.store.KeptStore;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.Tree;
import java.time.Instant;
import java.util.Comparator;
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

    Map<String, WorkerView> withLoad(Function<PhaseId, Optional<Placement>> placements) {
        ListMultimap<String, Load> loads = ArrayListMultimap.create();
        List<String> barriers = Layout.below(Layout.BARRIERS, tree.children(Layout.BARRIERS));
        List<List<String>> memberNames = tree.children(barriers);
        for (int at = 0; at < barriers.size(); at++) {
            if (!memberNames.get(at).isEmpty()) {
                Optional<Placement> placement = placements.apply(PhaseId.parse(Layout.lastSegment(barriers.get(at))));
                ToIntFunction<Resources> slots = worker ->
                        placement.map(rules -> rules.heldOn(worker).slots()).orElse(1);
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
                            limits(worker),
                            WorkerView.Presence.REGISTERED,
                            null,
                            null));
        }
        return views;
    }

    /** The workers of other names than these that are silent or have gone, the latest first. */
    List<WorkerView> absent(List<WorkerView> registered, long now) {
        Set<String> drained = new Workers(tree).drained();
        Map<String, WorkerView> views = new LinkedHashMap<>();
        for (Absences.Silent worker : new Absences(tree).silent()) {
            views.put(
                    worker.name(),
                    absent(
                            worker.absence().owner().withName(worker.name()),
                            WorkerView.Presence.SILENT,
                            worker.tasks(),
                            drained,
                            null,
                            "its session has ended, and its tasks are waited for"));
        }
        KeptStore store = new KeptStore(tree);
        store.read(Kept.Kind.DEPARTURE, store.names(Kept.Kind.DEPARTURE), Kept.Departure.class)
                .filter(departure -> departure.at() >= now - Kept.WORKERS_KEPT_FOR.toMillis())
                .sorted(Comparator.comparingLong(Kept.Departure::at).reversed())
                .forEach(departure -> views.putIfAbsent(departure.worker().name(), departed(departure, drained)));
        registered.forEach(worker -> views.remove(worker.name()));
        return List.copyOf(views.values());
    }

    private static WorkerView departed(Kept.Departure departure, Set<String> drained) {
        MailboxOwner.End end = departure.worker().end();
        String reason = end == MailboxOwner.End.STOPPED
                ? "its agent was stopped"
                : end == MailboxOwner.End.DECLARED_LOST
                        ? "an operator declared it lost"
                        : "its session expired: its agent was killed, frozen or cut off";
        return absent(
                departure.worker(),
                end == MailboxOwner.End.STOPPED ? WorkerView.Presence.LEFT : WorkerView.Presence.LOST,
                0,
                drained,
                Instant.ofEpochMilli(departure.at()),
                reason);
    }

    private static WorkerView absent(
            MailboxOwner worker,
            WorkerView.Presence presence,
            int tasks,
            Set<String> drained,
            @Nullable Instant at,
            String reason) {
        return new WorkerView(
                worker.name(),
                worker.host(),
                false,
                0,
                0,
                tasks,
                Map.of(),
                Map.of(),
                drained.contains(worker.name()),
                null,
                Feature.NEWEST_FORMAT,
                null,
                presence,
                at,
                reason);
    }

    private static @Nullable String limits(WorkerInfo worker) {
        if (worker.format() == Feature.FIRST_FORMAT) {
            return null;
        }
        return worker.cgroups() ? "cgroup" : "sampling";
    }
}
