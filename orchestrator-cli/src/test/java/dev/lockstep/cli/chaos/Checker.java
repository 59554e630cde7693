package dev.lockstep.cli.chaos;

import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Iterables;
import dev.lockstep.cli.chaos.ChaosJob.Rule;
import dev.lockstep.cli.chaos.Promise.Violation;
import dev.lockstep.cli.chaos.RunHistory.JobOutcome;
import dev.lockstep.cli.chaos.RunHistory.Success;
import dev.lockstep.cli.harness.Journal.Attempt;
import dev.lockstep.cli.harness.Journal.Task;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Checks a run's history against the promises. It does no I/O, and does not know which faults were injected. */
final class Checker {
    private final RunHistory history;
    private final Map<Task, List<Attempt>> byTask;
    private final List<Violation> violations = new ArrayList<>();

    private Checker(RunHistory history) {
        this.history = history;
        this.byTask = history.attempts().stream().collect(groupingBy(Attempt::task));
    }

    static List<Violation> check(RunHistory history) {
        Checker checker = new Checker(history);
        history.jobs().forEach(checker::checkOutcome);
        history.jobs().keySet().forEach(checker::checkOrder);
        history.successes().forEach(checker::checkSuccess);
        checker.byTask.forEach(checker::checkAttempts);
        checker.checkLimits();
        checker.checkArtifacts();
        history.leftovers().forEach(left -> checker.broken(Promise.NOTHING_IS_LEFT, left + " is still there"));
        return checker.violations;
    }

    private void checkOutcome(String job, JobOutcome outcome) {
        switch (outcome.kind()) {
            case MISSING -> broken(Promise.NO_JOB_IS_LOST, job + " is gone");
            case UNFINISHED -> broken(Promise.EVERY_JOB_ENDS, job + " has not ended: " + outcome.detail());
            case FAILED ->
                broken(Promise.ONE_ACCEPTED_OUTCOME, job + " failed, though no task does: " + outcome.detail());
            case SUCCEEDED ->
                ChaosJob.steps(job).stream()
                        .filter(step -> !step.phase().isSkipped())
                        .flatMap(step -> step.tasks().stream())
                        .filter(task -> !hasFinished(task))
                        .forEach(task -> broken(Promise.ONE_ACCEPTED_OUTCOME, job + " succeeded without " + task));
            case LOST_FILES -> {
                if (!hasUnprotectedTask(job)) {
                    broken(Promise.ARTIFACTS_SURVIVE_INTACT, job + " lost files: " + outcome.detail());
                }
            }
            case GAVE_UP -> {}
        }
    }

    private boolean hasUnprotectedTask(String job) {
        return history.unprotected().stream().anyMatch(task -> task.job().equals(job));
    }

    /** The accepted attempt of a task is its last, which {@link #checkSuccess} shows. */
    private void checkArtifacts() {
        Map<Task, String> accepted = new HashMap<>();
        Set<Task> fetched = new HashSet<>();
        for (Checksum seen : history.checksums()) {
            Attempt last = Iterables.getLast(attemptsOf(seen.task()), null);
            if (seen.event() != Checksum.Event.MADE) {
                if (!seen.sum().equals(accepted.get(seen.task()))) {
                    broken(
                            Promise.ARTIFACTS_SURVIVE_INTACT,
                            seen.who() + " got other files than those of the accepted attempt of " + seen.task());
                }
            } else if (last != null && last.finished() && Integer.parseInt(seen.who()) == last.number()) {
                accepted.put(seen.task(), seen.sum());
            }
            if (seen.event() == Checksum.Event.FETCHED) {
                fetched.add(seen.task());
            }
        }
        history.jobs().forEach((job, outcome) -> {
            if (outcome.kind() == JobOutcome.Kind.SUCCEEDED
                    && !hasUnprotectedTask(job)
                    && !ChaosJob.stepsToFetch(job).stream().allMatch(step -> fetched.containsAll(step.tasks()))) {
                broken(Promise.ARTIFACTS_SURVIVE_INTACT, job + " could not be fetched: " + outcome.detail());
            }
        });
    }

    private void checkOrder(String job) {
        for (ChaosJob.Step step : ChaosJob.steps(job)) {
            List<Attempt> attempts = step.tasks().stream()
                    .flatMap(task -> attemptsOf(task).stream())
                    .toList();
            attempts.stream()
                    .min(Comparator.comparingInt(Attempt::firstLine))
                    .ifPresent(first -> step.needed().forEach(task -> checkEndedBefore(task, first)));
            for (Attempt attempt : attempts) {
                if (step.phase().order() instanceof ChaosJob.Follows follows) {
                    Task task = attempt.task();
                    checkEndedBefore(new Task(job, task.round(), follows.phase(), task.index()), attempt);
                }
                if (step.phase().isSkipped()) {
                    broken(Promise.TASKS_START_IN_ORDER, attempt + " started, though its condition does not hold");
                }
            }
        }
    }

    /** The earlier task must have succeeded, and none of its attempts may be alive once the later has started. */
    private void checkEndedBefore(Task earlier, Attempt later) {
        if (!hasFinished(earlier)
                || attemptsOf(earlier).stream().anyMatch(attempt -> attempt.lastLine() > later.firstLine())) {
            broken(Promise.TASKS_START_IN_ORDER, later + " started before the success of " + earlier);
        }
    }

    private void checkSuccess(Success success) {
        List<Attempt> attempts = attemptsOf(success.task());
        Attempt last = Iterables.getLast(attempts, null);
        if (last == null || last.number() != success.attempt() || !last.finished()) {
            broken(
                    Promise.ONE_ACCEPTED_OUTCOME,
                    "attempt " + success.attempt() + " of " + success.task()
                            + " was accepted, but is not the last to have run, to its end: " + attempts);
        }
    }

    private void checkAttempts(Task task, List<Attempt> attempts) {
        if (attempts.size() > 1 && ChaosJob.ruleOf(task) == Rule.AT_MOST_ONCE) {
            broken(Promise.ONE_ACCEPTED_OUTCOME, "a task with on_lost: fail ran again: " + attempts);
        }
        Attempt before = null;
        for (Attempt attempt : attempts) {
            if (attempt.starts() > 1 || (before != null && before.number() > attempt.number())) {
                broken(Promise.ONE_ACCEPTED_OUTCOME, "the attempt's number did not rise: " + attempt);
            }
            if (before != null && before.lastLine() > attempt.firstLine()) {
                broken(Promise.ATTEMPTS_DO_NOT_OVERLAP, attempt + " started beside " + before);
            }
            before = attempt;
        }
    }

    private void checkLimits() {
        Function<Attempt, Object> phase =
                attempt -> List.of(attempt.task().job(), attempt.task().phase());
        Function<Attempt, Object> itself = attempt -> attempt;
        checkLimit("a worker's slots", history.attempts(), Attempt::worker, itself, Testbed.SLOTS);
        checkLimit("a worker's GPU", under(Rule.GPU), Attempt::worker, itself, 1);
        checkLimit("parallel: 2", under(Rule.TWO_AT_ONCE), phase, itself, 2);
        checkLimit("the lock", under(Rule.LOCK), attempt -> "cluster", phase, 1);
    }

    /** Within each scope, the attempts that are alive at once may belong to at most {@code max} holders. */
    private void checkLimit(
            String limit, List<Attempt> attempts, Function<Attempt, ?> scope, Function<Attempt, ?> holder, int max) {
        Map<Object, List<Attempt>> scopes = new HashMap<>();
        for (Attempt attempt : attempts) {
            List<Attempt> alive = scopes.computeIfAbsent(scope.apply(attempt), key -> new ArrayList<>());
            alive.removeIf(other -> other.lastLine() < attempt.firstLine());
            alive.add(attempt);
            if (alive.stream().map(holder).distinct().count() > max) {
                broken(Promise.LIMITS_HOLD, "too many for " + limit + ": " + alive);
            }
        }
    }

    private List<Attempt> under(Rule rule) {
        return history.attempts().stream()
                .filter(attempt -> ChaosJob.ruleOf(attempt.task()) == rule)
                .toList();
    }

    private List<Attempt> attemptsOf(Task task) {
        return byTask.getOrDefault(task, List.of());
    }

    private boolean hasFinished(Task task) {
        return attemptsOf(task).stream().anyMatch(Attempt::finished);
    }

    private void broken(Promise promise, String detail) {
        violations.add(new Violation(promise, detail));
    }
}
