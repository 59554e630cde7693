package dev.lockstep.job.definition;

import dev.lockstep.value.Since;
import dev.lockstep.value.Withers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A checked job file, with its parameters and defaults filled in.
 *
 * @param env the variables of every task: {@code params} as they were set, and {@code env}
 * @param given the names of the parameters that were set with {@code -p}
 * @param folder the absolute path of the job file's folder, or null for a job that has none
 * @param shipsFiles whether it has {@code files} or {@code each_file}
 * @param largeFiles whether its {@code files} are too large for ZooKeeper, and so are stored as artifacts are
 * @param phases all phases in order, those of loops included
 * @param params the names of those of {@code env} that are parameters
 */
@Withers
public record JobSpec(
        String name,
        @Nullable String description,
        Map<String, String> env,
        List<String> given,
        @Nullable String folder,
        boolean shipsFiles,
        int priority,
        @Nullable Duration timeout,
        @Nullable ScheduleSpec schedule,
        List<PhaseSpec> phases,
        List<Loop> loops,
        @Since(2) boolean largeFiles,
        @Since(2) List<String> params)
        implements JobSpecBuilder.With {

    /** The place of the named phase in {@link #phases}, or -1. */
    public int positionOf(String phase) {
        for (int position = 0; position < phases.size(); position++) {
            if (phases.get(position).name().equals(phase)) {
                return position;
            }
        }
        return -1;
    }

    /** The parameters that were set with {@code -p}. */
    public Map<String, String> givenParams() {
        return given.stream()
                .filter(env::containsKey)
                .collect(Collectors.toMap(name -> name, env::get, (one, two) -> one, TreeMap::new));
    }

    public PhaseSpec phase(String phase) {
        return phases.get(positionOf(phase));
    }

    public Optional<Loop> loopAt(int position) {
        return loops.stream().filter(loop -> loop.contains(position)).findFirst();
    }

    /** The phase that gives this one its tasks: itself, or the first of the chain that it follows. */
    public PhaseSpec origin(PhaseSpec phase) {
        PhaseSpec origin = phase;
        for (int position = phases.size() - 1;
                position >= 0 && origin.followed().isPresent();
                position--) {
            if (phases.get(position).name().equals(origin.followed().get())) {
                origin = phases.get(position);
            }
        }
        return origin;
    }

    /** Whether it uses {@code needs}, {@code follows} or {@code if}. Otherwise its phases run one after another. */
    public boolean isGraph() {
        return loops.stream().anyMatch(loop -> loop.needs() != null)
                || phases.stream()
                        .anyMatch(phase -> phase.needs() != null
                                || phase.condition() != null
                                || phase.followed().isPresent());
    }
}
