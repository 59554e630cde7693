package dev.lockstep.cli.chaos;

import dev.lockstep.cli.harness.Journal.Attempt;
import dev.lockstep.cli.harness.Journal.Task;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * All that the checker knows of a run.
 *
 * @param attempts what the tasks wrote about themselves
 * @param jobs every job whose id was given out, as it was last seen
 * @param successes every success that Lockstep showed at any time
 * @param leftovers the znodes and files that outlasted their jobs and workers
 */
record Evidence(List<Attempt> attempts, Map<String, Fate> jobs, Set<Success> successes, List<String> leftovers) {
    record Success(Task task, int attempt) {}

    /** What became of a job. The detail says why it failed, or what it waits for. */
    record Fate(Kind kind, String detail) {
        enum Kind {
            SUCCEEDED,
            /** A task was lost more often than its job allows, which faults may rightly cause. */
            GAVE_UP,
            FAILED,
            UNFINISHED,
            MISSING
        }
    }
}
