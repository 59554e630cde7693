package dev.lockstep.scheduler.flow;

import dev.lockstep.scheduler.state.ClusterState;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The jobs for which a decision has thrown or could not be committed under this coordinator, and how each is treated.
 * None of this is stored, since a successor that meets the same fault treats it in the same way.
 */
public final class JobFaults {
    private final Map<Long, Fault> faults = new HashMap<>();
    private Map<Long, Fault> confirmed = Map.of();

    /** A job's first fault gets the first treatment, and each further fault the next. */
    public enum Treatment {
        /** It fails as if a task had, so its results are kept and its clean-up phases run. */
        FAIL,
        /** It is {@link ForcedEnd ended} without its file or its results being read. */
        FORCE_END,
        /** Not even that could be stored, so it is left as it is. */
        IGNORE
    }

    /**
     * What went wrong first.
     *
     * @param openings how many phases the job had opened by then, or -1 if it has not been seen unfinished since
     */
    public record Fault(String cause, Treatment treatment, int openings) {}

    public Optional<Fault> of(long job) {
        return Optional.ofNullable(faults.get(job));
    }

    /** Whether the ordinary rules still apply to a job. */
    public boolean isTrusted(long job) {
        Fault fault = faults.get(job);
        return fault == null || fault.treatment() == Treatment.FAIL;
    }

    public boolean isIgnored(long job) {
        return of(job).filter(fault -> fault.treatment() == Treatment.IGNORE).isPresent();
    }

    public void raise(long job, String cause) {
        faults.merge(
                job,
                new Fault(cause, Treatment.FAIL, -1),
                (before, added) -> new Fault(
                        before.cause(),
                        before.treatment() == Treatment.FAIL ? Treatment.FORCE_END : Treatment.IGNORE,
                        before.openings()));
    }

    /** Makes the faults so far outlast {@link #rollBack}. */
    public void confirm() {
        confirmed = Map.copyOf(faults);
    }

    /** Forgets what was raised since the last {@link #confirm}. */
    public void rollBack() {
        faults.clear();
        faults.putAll(confirmed);
    }

    /** Adds a fault for each damaged job, and forgets the faults of those that have ended because of them. */
    public void update(ClusterState state) {
        state.damagedJobs().forEach((job, cause) -> {
            if (isTrusted(job) && state.jobs().live(job).isPresent()) {
                faults.put(job, new Fault(cause, Treatment.FORCE_END, -1));
            }
        });
        faults.entrySet()
                .removeIf(entry -> state.jobs().live(entry.getKey()).isEmpty()
                        && (entry.getValue().openings() >= 0
                                || state.job(entry.getKey()).isEmpty()));
        faults.replaceAll((number, fault) -> state.jobs()
                .live(number)
                .filter(job -> fault.openings() < 0)
                .map(job -> new Fault(
                        fault.cause(), fault.treatment(), job.record().cursor().openings()))
                .orElse(fault));
    }
}
