package dev.lockstep.client.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.client.PhaseUsage;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.job.state.Histogram;
import dev.lockstep.job.state.UsageTotals;
import dev.lockstep.value.Limits;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes what users see of a phase's usage. */
final class UsageViews {
    /** A straggler takes so many times as long as the median, and so much longer, of at least so many others. */
    private static final int TIMES_THE_MEDIAN = 3;

    private static final long MILLIS_OVER_THE_MEDIAN = 5_000;
    private static final int SIBLINGS = 3;

    private UsageViews() {}

    static @Nullable PhaseUsage of(@Nullable UsageTotals totals, List<TaskStatus> running, long now) {
        if (totals == null) {
            return null;
        }
        LongFunction<BigDecimal> seconds = millis -> BigDecimal.valueOf(millis, 3);
        return new PhaseUsage(
                spread(totals.millis(), seconds),
                totals.cpuMillis() == null ? null : spread(totals.cpuMillis(), seconds),
                totals.peakKib() == null ? null : spread(totals.peakKib(), kib -> BigDecimal.valueOf(kib * Limits.KIB)),
                stragglers(totals.millis(), running, now));
    }

    private static PhaseUsage.Spread spread(Histogram values, LongFunction<BigDecimal> unit) {
        return new PhaseUsage.Spread(unit.apply(values.median()), unit.apply(values.largest()), values.largestTask());
    }

    private static List<Integer> stragglers(Histogram millis, List<TaskStatus> running, long now) {
        if (millis.tasks() < SIBLINGS) {
            return List.of();
        }
        long longest = Math.max(TIMES_THE_MEDIAN * millis.median(), millis.median() + MILLIS_OVER_THE_MEDIAN);
        return Stream.concat(
                        running.stream()
                                .filter(task ->
                                        now - requireNonNull(task.startedAt()).toEpochMilli() > longest)
                                .map(TaskStatus::index),
                        millis.largest() > longest ? Stream.of(millis.largestTask()) : Stream.empty())
                .distinct()
                .toList();
    }
}
