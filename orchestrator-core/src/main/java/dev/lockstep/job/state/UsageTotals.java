package dev.lockstep.job.state;

import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Usage;
import org.jspecify.annotations.Nullable;

/** What a phase's successful attempts took. The last two are null until an attempt has had that measured. */
public record UsageTotals(
        Histogram millis,
        @Nullable Histogram cpuMillis,
        @Nullable Histogram peakKib) {
    static UsageTotals plus(@Nullable UsageTotals before, Outcome success) {
        int task = success.index();
        Usage usage = success.task().usage();
        Histogram cpu = before == null ? null : before.cpuMillis;
        Histogram memory = before == null ? null : before.peakKib;
        return new UsageTotals(
                Histogram.plus(
                        before == null ? null : before.millis,
                        success.endedAt() - success.task().startedAt(),
                        task),
                usage == null ? cpu : Histogram.plus(cpu, usage.cpuMillis(), task),
                usage == null || usage.peakKib() == 0 ? memory : Histogram.plus(memory, usage.peakKib(), task));
    }

    /** How many buckets it has in all. */
    public int buckets() {
        return millis.counts().size()
                + (cpuMillis == null ? 0 : cpuMillis.counts().size())
                + (peakKib == null ? 0 : peakKib.counts().size());
    }
}
