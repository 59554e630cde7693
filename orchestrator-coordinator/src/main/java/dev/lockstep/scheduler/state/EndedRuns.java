package dev.lockstep.scheduler.state;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.PhaseRun;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The phases of one job that have ended and are still kept. */
public final class EndedRuns {
    private final Map<RunId, PhaseRun> byId = new HashMap<>();
    /** Oldest first. Only a phase of a loop has more than one. */
    private final ListMultimap<String, PhaseRun> byPhase = ArrayListMultimap.create(4, 1);

    private long storedBytes;

    public EndedRuns(List<PhaseRun> oldestFirst) {
        oldestFirst.forEach(this::add);
    }

    public List<PhaseRun> of(String phase) {
        return Collections.unmodifiableList(byPhase.get(phase));
    }

    public Optional<PhaseRun> latest(String phase) {
        return Optional.ofNullable(Iterables.getLast(byPhase.get(phase), null));
    }

    /** The rounds of a run's phase that nothing reads once it has ended: all but the one before it. */
    public List<PhaseRun> outdatedBy(PhaseRun run) {
        return of(run.phase()).stream()
                .filter(old -> old.round() <= run.round() - 2)
                .toList();
    }

    public Optional<PhaseRun> get(RunId id) {
        return Optional.ofNullable(byId.get(id));
    }

    public Collection<PhaseRun> all() {
        return Collections.unmodifiableCollection(byId.values());
    }

    public long storedBytes() {
        return storedBytes;
    }

    void add(PhaseRun run) {
        byId.put(run.runId(), run);
        byPhase.put(run.phase(), run);
        storedBytes += run.counts().storedBytes();
    }

    void remove(RunId id) {
        PhaseRun run = byId.remove(id);
        if (run != null) {
            byPhase.remove(run.phase(), run);
            storedBytes -= run.counts().storedBytes();
        }
    }
}
