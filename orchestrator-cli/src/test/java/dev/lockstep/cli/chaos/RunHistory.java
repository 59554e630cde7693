package dev.lockstep.cli.chaos;

import dev.lockstep.cli.harness.Journal.Attempt;
import dev.lockstep.cli.harness.Journal.Task;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What was observed during a chaos run, which is the checker's only input.
 *
 * @param attempts what the tasks wrote to the journal
 * @param jobs every job whose id was returned, as it was last seen
 * @param successes every task success that Lockstep showed at any time
 * @param checksums of artifacts, as they were made, read and fetched
 * @param unprotected the tasks that warned that their artifacts have one copy, which is on the disk that faults destroy
 * @param leftovers the znodes and files that outlasted their jobs and workers
 * @param sessionEnds those that the long outages caused
 */
record RunHistory(
        List<Attempt> attempts,
        Map<String, JobOutcome> jobs,
        Set<Success> successes,
        List<Checksum> checksums,
        Set<Task> unprotected,
        List<String> leftovers,
        List<SessionEnd> sessionEnds) {
    record Success(Task task, int attempt) {}

    /** A worker had no session when the journal had so many lines. */
    record SessionEnd(String worker, int line) {
        boolean isOutlivedBy(Attempt attempt) {
            return attempt.worker().equals(worker) && attempt.firstLine() <= line && attempt.lastLine() > line;
        }
    }

    /** The attempts that wrote to the journal both before and after the end of their worker's session. */
    List<Attempt> survivors() {
        return attempts.stream()
                .filter(attempt -> sessionEnds.stream().anyMatch(end -> end.isOutlivedBy(attempt)))
                .toList();
    }

    List<Attempt> acceptedSurvivors() {
        return survivors().stream()
                .filter(attempt -> successes.contains(new Success(attempt.task(), attempt.number())))
                .toList();
    }

    /** How a job ended. The detail says why it failed, what it waits for, or why it could not be fetched. */
    record JobOutcome(Kind kind, String detail) {
        enum Kind {
            SUCCEEDED,
            /** A task was lost more often than its job allows, which is a legal result of faults. */
            GAVE_UP,
            /** A task could not read the artifacts of an earlier one. */
            LOST_FILES,
            FAILED,
            UNFINISHED,
            MISSING
        }
    }
}
