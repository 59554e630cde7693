package dev.lockstep.scheduler.state;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.state.PhaseRun;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The phases of one job that are open, with the sums and indices that spare a decision from visiting them all. */
public final class OpenPhases {
    private final NavigableMap<PhaseId, OpenPhase> byId = new TreeMap<>();
    private final Map<String, OpenPhase> byName = new HashMap<>();
    private final SetMultimap<String, OpenPhase> byFollowed = LinkedHashMultimap.create();
    private final Map<PhaseId, OpenPhase> working = new TreeMap<>();
    private final Map<PhaseId, OpenPhase> offering = new TreeMap<>();
    private long queuedTasks;

    /** In the order in which they opened. */
    public Collection<OpenPhase> all() {
        return Collections.unmodifiableCollection(byId.values());
    }

    public boolean isEmpty() {
        return byId.isEmpty();
    }

    public int size() {
        return byId.size();
    }

    public Optional<OpenPhase> get(PhaseId id) {
        return Optional.ofNullable(byId.get(id));
    }

    public Optional<OpenPhase> named(String phase) {
        return Optional.ofNullable(byName.get(phase));
    }

    /** Those that follow the named phase. */
    public Collection<OpenPhase> following(String phase) {
        return Collections.unmodifiableCollection(byFollowed.get(phase));
    }

    /** Those that have tasks with workers. */
    public Collection<OpenPhase> working() {
        return Collections.unmodifiableCollection(working.values());
    }

    /** Those that have tasks which could start, given a worker with room. */
    public Collection<OpenPhase> offering() {
        return Collections.unmodifiableCollection(offering.values());
    }

    long queuedTasks() {
        return queuedTasks;
    }

    void add(OpenPhase phase) {
        byId.put(phase.id(), phase);
        byName.put(phase.run().phase(), phase);
        phase.followedName().ifPresent(followed -> byFollowed.put(followed, phase));
        index(phase);
    }

    /** Returns its state before. */
    PhaseRun update(PhaseRun run) {
        OpenPhase phase = get(run.id()).orElseThrow();
        PhaseRun before = phase.run();
        unindex(phase);
        phase.update(run);
        index(phase);
        return before;
    }

    /** Returns its last state. */
    PhaseRun remove(PhaseId id) {
        OpenPhase phase = requireNonNull(byId.remove(id));
        byName.remove(phase.run().phase());
        phase.followedName().ifPresent(followed -> byFollowed.remove(followed, phase));
        unindex(phase);
        return phase.run();
    }

    private void index(OpenPhase phase) {
        PhaseRun run = phase.run();
        queuedTasks += queuedIn(run);
        if (run.backlog().out() > 0) {
            working.put(run.id(), phase);
        }
        if (phase.hasRules() && run.halt() == null && !run.backlog().batches().isEmpty()) {
            offering.put(run.id(), phase);
        }
    }

    private void unindex(OpenPhase phase) {
        queuedTasks -= queuedIn(phase.run());
        working.remove(phase.id());
        offering.remove(phase.id());
    }

    private static int queuedIn(PhaseRun run) {
        return run.unsettled() - run.backlog().out();
    }
}
