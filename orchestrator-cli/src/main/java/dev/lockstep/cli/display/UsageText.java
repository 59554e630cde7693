package dev.lockstep.cli.display;

import com.google.common.collect.Iterables;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.client.PhaseUsage;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Formats what tasks and phases have used. */
public final class UsageText {
    private UsageText() {}

    public static @Nullable String cpu(TaskStatus task) {
        return task.cpuSeconds() == null ? null : time(task.cpuSeconds());
    }

    public static @Nullable String memory(TaskStatus task) {
        return task.peakMemoryBytes() == null ? null : size(task.peakMemoryBytes());
    }

    /** "CPU 3.1s, 120 MiB". */
    static String of(TaskStatus task) {
        return StatusText.join(", ", task.cpuSeconds() == null ? null : "CPU " + cpu(task), memory(task));
    }

    /** "median / largest: time 1.2s / 40s, CPU 1.1s / 38s, memory 12 MiB / 390 MiB"; for one task, only its own. */
    static String of(PhaseUsage usage, int tasks) {
        return (tasks == 1 ? "" : "median / largest: ")
                + StatusText.join(
                        ", ",
                        tasks == 1 ? null : spread("time", usage.durationSeconds(), UsageText::time, tasks),
                        spread("CPU", usage.cpuSeconds(), UsageText::time, tasks),
                        spread("memory", usage.peakMemoryBytes(), UsageText::size, tasks));
    }

    private static @Nullable String spread(
            String name, PhaseUsage.@Nullable Spread values, Function<Number, String> format, int tasks) {
        return values == null
                ? null
                : name + " " + (tasks == 1 ? "" : format.apply(values.median()) + " / ")
                        + format.apply(values.largest());
    }

    /** "slow: work[7] has run for 42s, and the median is 1.2s", for each of the first few stragglers. */
    static List<String> stragglers(PhaseStatus phase, PhaseUsage usage, Instant now, int most) {
        Map<Integer, TaskStatus> running = new HashMap<>();
        phase.runningTasks().forEach(task -> running.put(task.index(), task));
        String median = ", and the median is " + time(usage.durationSeconds().median());
        List<String> lines = new ArrayList<>();
        for (int index : Iterables.limit(usage.stragglers(), most)) {
            TaskStatus task = running.get(index);
            lines.add("slow: "
                    + (task == null
                            ? phase.name() + "[" + index + "] took "
                                    + time(usage.durationSeconds().largest())
                            : StatusText.name(task) + " has run on " + Text.printable(String.valueOf(task.worker()))
                                    + " for " + StatusText.elapsed(task.startedAt(), null, now))
                    + median);
        }
        if (usage.stragglers().size() > most) {
            lines.add("… and " + Text.count(usage.stragglers().size() - most, "more slow task"));
        }
        return lines;
    }

    private static String time(Number seconds) {
        return Text.duration(Duration.ofMillis(Math.round(seconds.doubleValue() * 1e3)));
    }

    private static String size(Number bytes) {
        return Text.size(bytes.longValue());
    }
}
