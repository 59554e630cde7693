package dev.lockstep.job.state;

import dev.lockstep.job.state.PhaseRun.Stage;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The states of a job, a phase and a task: each row has a state, and then those that it can change to. */
public final class Transitions {
    /** Only a user's retry makes a finished job pending again. */
    public static final Map<StoredJobState, Set<StoredJobState>> JOB = table(StoredJobState.class, """
            PENDING     RUNNING PAUSED SUCCEEDED FAILED CANCELLED
            RUNNING     PAUSED SUCCEEDED FAILED CANCELLED
            PAUSED      RUNNING SUCCEEDED FAILED CANCELLED
            SUCCEEDED   PENDING
            FAILED      PENDING
            CANCELLED   PENDING
            """);

    /**
     * A run starts at its gate; or released, if it has no tasks; or skipped. An open one is skipped if it follows a phase
     * in which no task succeeded. Only a user's retry reopens one that has ended.
     */
    public static final Map<Stage, Set<Stage>> PHASE = table(Stage.class, """
            AT_GATE     AT_LOCK FAILED CANCELLED SKIPPED
            AT_LOCK     GATHERING FAILED CANCELLED SKIPPED
            GATHERING   RELEASED FAILED CANCELLED SKIPPED
            RELEASED    SUCCEEDED FAILED CANCELLED SKIPPED
            SUCCEEDED   AT_GATE
            FAILED      AT_GATE
            CANCELLED   AT_GATE
            SKIPPED     AT_GATE
            """);

    /**
     * A task's state is not stored, but follows from its last result: see {@link PhaseRun#stateOf}. A success is taken
     * back only in a gang, which starts over or fails as a whole.
     */
    public static final Map<StoredTaskState, Set<StoredTaskState>> TASK = table(StoredTaskState.class, """
            PENDING     RUNNING SKIPPED
            RUNNING     PENDING SUCCEEDED FAILED CANCELLED
            SUCCEEDED   PENDING CANCELLED
            FAILED      PENDING
            CANCELLED   PENDING
            SKIPPED     PENDING
            """);

    private Transitions() {}

    private static <S extends Enum<S>> Map<S, Set<S>> table(Class<S> type, String rows) {
        Map<S, Set<S>> table = new EnumMap<>(type);
        rows.lines().forEach(row -> {
            List<S> states = Stream.of(row.split(" +"))
                    .map(name -> Enum.valueOf(type, name))
                    .toList();
            table.put(states.get(0), Set.copyOf(states.subList(1, states.size())));
        });
        return Map.copyOf(table);
    }
}
