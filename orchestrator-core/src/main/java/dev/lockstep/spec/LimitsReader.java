package dev.lockstep.spec;

import dev.lockstep.job.definition.ResourceLimits;
import dev.lockstep.spec.syntax.Sizes;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the key {@code limits}. */
final class LimitsReader {
    private static final List<String> KEYS = List.of("memory", "cpu");

    private LimitsReader() {}

    /** Returns null if it sets no limit. */
    static @Nullable ResourceLimits read(Value map) {
        long memory = 0;
        int cpu = 0;
        for (Map.Entry<String, Value> entry : map.entries().entrySet()) {
            Value value = entry.getValue();
            switch (entry.getKey()) {
                case "memory" -> memory = memory(value);
                case "cpu" ->
                    cpu = value.asNumber().parsed(LimitsReader::cpuPercent).orElse(0);
                default ->
                    value.reportKey("unknown key " + Wording.quote(entry.getKey()) + " in 'limits'"
                            + Wording.nearest(entry.getKey(), KEYS)
                                    .map(Wording::didYouMean)
                                    .orElse("; it has 'memory' and 'cpu'"));
            }
        }
        return memory == 0 && cpu == 0 ? null : new ResourceLimits(memory, cpu);
    }

    private static long memory(Value value) {
        long bytes = value.asNumber().parsed(Sizes::parse).orElse(0L);
        if (bytes > 0 && bytes < Limits.MIB) {
            value.warn("a limit of " + Text.size(bytes)
                    + " is too little for any program; write a unit, as in 512m or 4g");
        }
        return bytes;
    }

    private static int cpuPercent(String text) {
        if (!text.matches("[0-9]{1,4}(\\.[0-9]{1,30})?")) {
            throw new RefusedException(Wording.quote(text) + " is not a number of cores below 10000; write 2 or 0.5");
        }
        return new BigDecimal(text)
                .movePointRight(2)
                .setScale(0, RoundingMode.UP)
                .intValueExact();
    }
}
