package dev.lockstep.coordinator;

import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The line that sums up an open phase every few seconds, as long as its tasks keep ending. */
final class PhaseProgress {
    private static final long INTERVAL_MILLIS = 5_000;

    private @Nullable PhaseRun latest;
    private int resultsBefore = -1;
    private long since;
    private long dueAt;

    /** The rate counts from when this coordinator first knew of the phase. */
    void onResults(PhaseRun phase, int results) {
        latest = phase;
        resultsBefore = resultsBefore < 0 ? Math.max(0, settled(phase) - results) : resultsBefore;
    }

    private static int settled(PhaseRun phase) {
        return phase.total() - phase.unsettled();
    }

    /** Gives the line if it is due, and returns when it next will be. */
    long flush(long now, Consumer<String> lines) {
        if (since == 0 || since > now) {
            since = now;
            dueAt = now + INTERVAL_MILLIS;
        }
        PhaseRun phase = latest;
        if (phase == null || phase.unsettled() == 0 || phase.halt() != null || settled(phase) <= resultsBefore) {
            return Long.MAX_VALUE;
        }
        if (now < dueAt) {
            return dueAt;
        }
        double perSecond = (settled(phase) - resultsBefore) * 1e3 / (now - since);
        lines.accept(String.format(
                Locale.ROOT,
                "progress: %,d of %,d tasks have ended%s; %s, about %s left",
                settled(phase),
                phase.total(),
                phase.counts().failed() == 0
                        ? ""
                        : String.format(
                                Locale.ROOT, ", %,d failed", phase.counts().failed()),
                rate(perSecond),
                Text.duration(Duration.ofSeconds((long) Math.ceil(phase.unsettled() / perSecond)))));
        latest = null;
        dueAt = now + INTERVAL_MILLIS;
        return Long.MAX_VALUE;
    }

    private static String rate(double perSecond) {
        if (perSecond >= 1) {
            return String.format(Locale.ROOT, perSecond < 10 ? "%.1f a second" : "%,.0f a second", perSecond);
        }
        return perSecond * 60 >= 1
                ? String.format(Locale.ROOT, "%.1f a minute", perSecond * 60)
                : String.format(Locale.ROOT, "%.1f an hour", perSecond * 3_600);
    }
}
