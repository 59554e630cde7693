package dev.lockstep.spec;

import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.definition.ResourceLimits;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.spec.syntax.InvalidJobFileException.Problem;
import dev.lockstep.spec.syntax.Section;
import dev.lockstep.spec.syntax.Sizes;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.value.Limits;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the keys that say where and when tasks may run. */
final class PlacementReader {
    private static final int MOST_DEVICES = 1_000_000;

    private final Parameters parameters;
    private final Map<String, Problem> specialResources = new LinkedHashMap<>();

    PlacementReader(Parameters parameters) {
        this.parameters = parameters;
    }

    /** By name, where the file first asks for each resource other than slots and memory. */
    Map<String, Problem> specialResources() {
        return specialResources;
    }

    Placement read(Section phase, @Nullable ResourceLimits limits) {
        return new Placement(
                parameters.integer(phase.get("parallel"), 1, Limits.TASKS).orElse(Placement.UNLIMITED),
                phase.get("per_worker").integer(1, Limits.TASKS).orElse(Placement.UNLIMITED),
                phase.get("same_worker_as").text().orElse(null),
                phase.merged("labels", this::labels),
                resources(phase.get("resources"), limits),
                parameters.integer(phase.get("min_workers"), 1, Limits.TASKS).orElse(1),
                phase.get("gang").flag().orElse(false),
                phase.get("wait_timeout").timeout().orElse(null),
                name(phase.get("gate")).orElse(null),
                name(phase.get("lock")).orElse(null),
                phase.get("pause_before").flag().orElse(false),
                phase.get("exclusive").flag().orElse(false),
                name(phase.get("pool")).orElse(null));
    }

    private Optional<String> name(Value value) {
        return parameters.literal(value).flatMap(text -> value.parsed(Names::plain));
    }

    private Map<String, String> labels(Value map) {
        Map<String, String> labels = new LinkedHashMap<>();
        Names.entries(map, Names::plain)
                .forEach((label, value) -> parameters.literal(value).ifPresent(text -> labels.put(label, text)));
        return labels;
    }

    private Resources resources(Value map, @Nullable ResourceLimits limits) {
        Map<String, Long> amounts = new LinkedHashMap<>(Resources.ONE_SLOT.amounts());
        Map<String, Value> entries = Names.entries(map, Names::plain);
        if (limits != null && limits.memoryBytes() > 0 && !entries.containsKey(Resources.MEMORY)) {
            amounts.put(Resources.MEMORY, limits.memoryBytes());
        }
        entries.forEach((resource, value) -> {
            Optional<Long> amount = switch (resource) {
                case Resources.SLOTS -> value.integer(1, MOST_DEVICES).map(Long::valueOf);
                case Resources.GPU -> value.integer(0, MOST_DEVICES).map(Long::valueOf);
                default -> value.asNumber().parsed(Sizes::parse);
            };
            amount.filter(wanted -> wanted > 0).ifPresent(wanted -> {
                amounts.put(resource, wanted);
                if (!resource.equals(Resources.SLOTS) && !resource.equals(Resources.MEMORY)) {
                    specialResources.putIfAbsent(
                            resource, value.problems().at(value.keyNode().getStartMark(), resource));
                }
            });
        });
        return new Resources(Collections.unmodifiableMap(amounts));
    }
}
