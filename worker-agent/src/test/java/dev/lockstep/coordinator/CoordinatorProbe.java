package dev.lockstep.coordinator;

import com.google.common.collect.Maps;
import dev.lockstep.job.state.Archive;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.scheduler.state.StateDump;
import dev.lockstep.store.tree.Fence;
import dev.lockstep.store.tree.Tree;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongPredicate;

/** Gives the simulation the two things about a coordinator that are not public: its archive and its memory. */
public final class CoordinatorProbe {
    private CoordinatorProbe() {}

    public static Coordinator create(Tree tree, Archive archive, Fence fence, Consumer<String> lines, Runnable wake) {
        return new Coordinator(tree, archive, fence, Retention.DEFAULT, event -> lines.accept(event.text()), wake);
    }

    /**
     * Throws unless what the coordinator remembers equals what a successor would load from {@code store}.
     *
     * @param hasAllEvents whether its watches have reported every change, so that it must know others' writes too
     */
    public static void checkMemory(
            Coordinator coordinator,
            Tree store,
            Archive archive,
            Fence fence,
            LongPredicate excused,
            boolean hasAllEvents) {
        StateLoader own = coordinator.committedState().orElse(null);
        ClusterState remembered = own == null ? null : own.current().orElse(null);
        if (remembered == null) {
            return;
        }
        try (StateLoader fresh = new StateLoader(
                store, fence, archive, new ProgressLog(line -> {}), new GarbageCollector(store), () -> {})) {
            ClusterState loaded = fresh.refresh();
            requireEqual(
                    StateDump.ownedPart(remembered, remembered, excused),
                    StateDump.ownedPart(loaded, remembered, excused));
            if (hasAllEvents && !own.isBehind()) {
                requireEqual(StateDump.sharedPart(remembered), StateDump.sharedPart(loaded));
            }
        }
    }

    private static void requireEqual(Map<String, Object> remembered, Map<String, Object> loaded) {
        if (!remembered.equals(loaded)) {
            throw new AssertionError(
                    "the coordinator's memory (left) differs from the store: " + Maps.difference(remembered, loaded));
        }
    }
}
