package dev.lockstep.scheduler.state;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.definition.Settings;
import org.jspecify.annotations.Nullable;

/**
 * The part of a job file that placing a phase's tasks needs. It is small, so it stays in memory while the phase is
 * open; the whole file does not.
 */
public record PhaseRules(
        int priority,
        Placement placement,
        FailurePolicy failure,
        PhaseSpec.When when,
        boolean eachWorker,
        boolean itemsAreArtifacts,
        Chain chain) {
    /**
     * A phase's place among those that {@code follows} joins. One that follows none starts a chain of its own.
     *
     * @param first the phase that the chain starts with
     * @param depth how many phases of the chain lead to this one
     * @param followed the last of them
     */
    public record Chain(String first, int depth, @Nullable String followed) {}

    /** These rules with what {@code lockstep set} has changed. A gang starts and fails as a whole, so it takes only a priority. */
    public PhaseRules with(Settings changed) {
        Settings settings = placement.gang() ? new Settings(changed.priority(), null, null, null) : changed;
        return new PhaseRules(
                requireNonNullElse(settings.priority(), priority),
                placement
                        .withParallel(requireNonNullElse(settings.parallel(), placement.parallel()))
                        .withPerWorker(requireNonNullElse(settings.perWorker(), placement.perWorker())),
                failure.withAllowFailures(requireNonNullElse(settings.allowFailures(), failure.allowFailures())),
                when,
                eachWorker,
                itemsAreArtifacts,
                chain);
    }

    public static PhaseRules of(JobSpec job, int position) {
        PhaseSpec phase = job.phases().get(position);
        PhaseSpec first = phase;
        int depth = 0;
        for (int earlier = position - 1; first.followed().isPresent(); earlier--) {
            if (job.phases().get(earlier).name().equals(first.followed().get())) {
                first = job.phases().get(earlier);
                depth++;
            }
        }
        Chain chain = new Chain(first.name(), depth, phase.followed().orElse(null));
        return new PhaseRules(
                job.priority(),
                phase.placement(),
                phase.failure(),
                phase.when(),
                phase.onEachWorker(),
                first.fanOut() instanceof FanOut.FilesFrom,
                chain);
    }
}
