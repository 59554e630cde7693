package dev.lockstep.cli.agent;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.math.IntMath;
import dev.lockstep.daemon.AgentSettings;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.value.Text;
import java.math.RoundingMode;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds the options that {@code lockstep run} needs for a job, which would otherwise wait for workers for ever. */
final class MissingOptions {
    private MissingOptions() {}

    /** Lists the missing options. A run's workers are identical except for GPUs, of which the last one has the most. */
    static List<String> of(JobSpec job, List<AgentSettings> workers) {
        AgentSettings worker = workers.get(workers.size() - 1);
        List<Placement> placements = Lists.transform(job.phases(), PhaseSpec::placement);
        int count =
                job.phases().stream().mapToInt(MissingOptions::workersNeeded).reduce(workers.size(), Math::max);
        long slots = job.phases().stream()
                .mapToLong(phase -> slotsOnEach(count, phase))
                .max()
                .orElse(0);
        Set<String> options = new LinkedHashSet<>();
        if (count > workers.size()) {
            options.add("--workers " + count);
        }
        if (slots > worker.slots() || (slots > 1 && count > workers.size())) {
            options.add("--slots " + Math.max(slots, worker.slots()));
        }
        for (Placement placement : placements) {
            Sets.difference(placement.labels().entrySet(), worker.labels().entrySet())
                    .forEach(label -> options.add("--label " + Text.shellWord(label.toString())));
            if (placement.resources().amount(Resources.GPU)
                    > worker.machine().gpus().size()) {
                options.add("--resource gpu=IDS");
            }
        }
        return List.copyOf(options);
    }

    private static int workersNeeded(PhaseSpec phase) {
        Placement rules = phase.placement();
        return Math.max(
                rules.minWorkers(),
                rules.gang() && rules.exclusive() ? phase.knownTasks().orElse(1) : 1);
    }

    private static long slotsOnEach(int workers, PhaseSpec phase) {
        int atOnce = phase.placement().gang() ? phase.knownTasks().orElse(1) : 1;
        return IntMath.divide(atOnce, workers, RoundingMode.CEILING)
                * (long) phase.placement().resources().slots();
    }
}
