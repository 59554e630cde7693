package dev.lockstep.logs;

import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.PhaseRun;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which of a job's logs to show. Null means all.
 *
 * @param tail only this many last lines of each attempt
 */
public record LogQuery(
        @Nullable String phase,
        @Nullable Integer index,
        @Nullable Integer round,
        @Nullable Integer attempt,
        @Nullable Integer tail) {

    public static final LogQuery ALL = new LogQuery(null, null, null, null, null);

    boolean covers(PhaseRun run) {
        return (phase == null || phase.equals(run.phase())) && allows(round, run.round());
    }

    boolean covers(RunningTask task) {
        return allows(index, task.index()) && allows(attempt, task.attempt());
    }

    Predicate<LogKey> keys() {
        long hash = phase == null ? 0 : LogKey.hash(phase);
        return key -> (phase == null || hash == key.phase())
                && allows(index, key.index())
                && allows(round, key.round())
                && allows(attempt, key.attempt());
    }

    LogQuery withoutTail() {
        return new LogQuery(phase, index, round, attempt, null);
    }

    private static boolean allows(@Nullable Integer wanted, int actual) {
        return wanted == null || wanted == actual;
    }
}
