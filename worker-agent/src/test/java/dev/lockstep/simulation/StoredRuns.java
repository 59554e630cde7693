package dev.lockstep.simulation;

import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.PhaseRun;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The runs of all jobs, as committed transactions have left them. */
final class StoredRuns {
    private final Map<Long, Map<RunId, PhaseRun>> byJob = new HashMap<>();

    /** Returns its state before, if it had one. */
    Optional<PhaseRun> put(PhaseRun run) {
        return Optional.ofNullable(
                byJob.computeIfAbsent(run.id().job(), job -> new HashMap<>()).put(run.runId(), run));
    }

    void remove(RunId run) {
        byJob.getOrDefault(run.job(), new HashMap<>()).remove(run);
    }

    Collection<PhaseRun> of(long job) {
        return byJob.getOrDefault(job, Map.of()).values();
    }

    Optional<PhaseRun> get(RunId run) {
        return Optional.ofNullable(byJob.getOrDefault(run.job(), Map.of()).get(run));
    }

    Optional<PhaseRun> open(PhaseId phase) {
        return of(phase.job()).stream()
                .filter(run -> run.id().equals(phase) && !run.stage().ended())
                .findFirst();
    }

    Optional<PhaseRun> latest(long job, String phase) {
        return of(job).stream().filter(run -> run.phase().equals(phase)).max(Comparator.comparingInt(PhaseRun::round));
    }
}
