package dev.lockstep.job.definition;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The keys of a job file that {@code lockstep set} has changed. Null leaves a key as it is. */
public record Settings(
        @Nullable Integer priority,
        @Nullable Integer parallel,
        @Nullable Integer perWorker,
        FailurePolicy.@Nullable Allowance allowFailures) {
    public static final Settings NONE = new Settings(null, null, null, null);

    /** These, with the keys that {@code later} has replaced. */
    public Settings updatedBy(Settings later) {
        return new Settings(
                later.priority == null ? priority : later.priority,
                later.parallel == null ? parallel : later.parallel,
                later.perWorker == null ? perWorker : later.perWorker,
                later.allowFailures == null ? allowFailures : later.allowFailures);
    }

    /** "parallel=4 allow_failures=2.5%". */
    public String describe() {
        List<String> words = new ArrayList<>();
        Optional.ofNullable(priority).ifPresent(value -> words.add("priority=" + value));
        Optional.ofNullable(parallel).ifPresent(value -> words.add("parallel=" + value));
        Optional.ofNullable(perWorker).ifPresent(value -> words.add("per_worker=" + value));
        Optional.ofNullable(allowFailures).ifPresent(value -> words.add("allow_failures=" + value.describe()));
        return String.join(" ", words);
    }
}
