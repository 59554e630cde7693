package dev.lockstep.cli.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import dev.lockstep.cli.chaos.Promise.Violation;
import dev.lockstep.cli.chaos.RunHistory.JobOutcome;
import dev.lockstep.cli.chaos.RunHistory.SessionEnd;
import dev.lockstep.cli.chaos.RunHistory.Success;
import dev.lockstep.cli.harness.Journal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** For each check, gives the checker a valid history and a minimally different invalid one. */
class CheckerTest {
    private final Map<String, JobOutcome> jobs = new HashMap<>();
    private final Set<Success> successes = new HashSet<>();
    private final List<String> checksums = new ArrayList<>();
    private final Set<Journal.Task> unprotected = new HashSet<>();
    private final List<String> leftovers = new ArrayList<>();
    private final List<SessionEnd> sessionEnds = new ArrayList<>();

    @Test
    void aJobMustBeThereAndHaveEndedForAGoodReason() {
        jobs.put("long-1", new JobOutcome(JobOutcome.Kind.GAVE_UP, ""));
        assertThat(broken()).isEmpty();
        jobs.put("long-1", new JobOutcome(JobOutcome.Kind.MISSING, ""));
        assertThat(broken()).containsOnly(Promise.NO_JOB_IS_LOST);
        jobs.put("long-1", new JobOutcome(JobOutcome.Kind.UNFINISHED, ""));
        assertThat(broken()).containsOnly(Promise.EVERY_JOB_ENDS);
        jobs.put("long-1", new JobOutcome(JobOutcome.Kind.FAILED, ""));
        assertThat(broken()).containsOnly(Promise.ONE_ACCEPTED_OUTCOME);
    }

    @Test
    void aPhaseMustWaitForEveryProcessOfTheOneBefore() {
        jobs.put("locked-1", new JobOutcome(JobOutcome.Kind.SUCCEEDED, ""));
        String one = "end locked-1 first 0 1 a";
        String other = "end locked-1 first 1 1 a";
        String next = "end locked-1 second 0 1 b";

        assertThat(broken(one, other, next)).isEmpty();
        assertThat(broken(one, next, other)).containsOnly(Promise.TASKS_START_IN_ORDER);
        assertThat(broken(one, other, next, "alive locked-1 first 1 1 a")).contains(Promise.TASKS_START_IN_ORDER);
        assertThat(broken(one, next)).containsOnly(Promise.TASKS_START_IN_ORDER, Promise.ONE_ACCEPTED_OUTCOME);
    }

    @Test
    void aBranchWaitsForWhatItNeedsAndForItsCondition() {
        jobs.put("diamond-1", new JobOutcome(JobOutcome.Kind.GAVE_UP, ""));
        String split = "split 0, split 1, ";

        assertThat(ended("diamond-1", split + "left 0, right 0, left 1, taken 0, right 1, join 0"))
                .isEmpty();
        for (String order : List.of(
                "split 0, right 0, split 1",
                split + "left 0, taken 0, left 1",
                split + "left 0, left 1, untaken 0",
                split + "left 0, right 0, left 1, taken 0, join 0, right 1")) {
            assertThat(ended("diamond-1", order)).as(order).containsOnly(Promise.TASKS_START_IN_ORDER);
        }
    }

    @Test
    void aFollowersTaskWaitsForTheSuccessOfItsOwnPartner() {
        jobs.put("stages-1", new JobOutcome(JobOutcome.Kind.GAVE_UP, ""));
        String partner = "end stages-1 fetch 1 1 a";
        String follower = "start stages-1 parse 1 1 b";

        assertThat(broken("start stages-1 fetch 0 1 a", partner, follower)).isEmpty();
        assertThat(broken(follower, partner)).containsOnly(Promise.TASKS_START_IN_ORDER);
        assertThat(broken("end stages-1 fetch 0 1 a", follower)).containsOnly(Promise.TASKS_START_IN_ORDER);
        assertThat(broken("start stages-1 fetch 1 1 a", follower)).containsOnly(Promise.TASKS_START_IN_ORDER);
        assertThat(broken(partner, follower, "start stages-1 fetch 1 2 a")).containsOnly(Promise.TASKS_START_IN_ORDER);
    }

    /** Checks a journal in which the tasks, each given as a phase and an index, end in this order. */
    private List<Promise> ended(String job, String tasks) {
        return broken(Stream.of(tasks.split(", "))
                .map(task -> "end " + job + " " + task + " 1 a")
                .toArray(String[]::new));
    }

    @Test
    void anAcceptedAttemptMustHaveFinishedAndBeTheLast() {
        successes.add(new Success(new Journal.Task("long-1", 0, "slow", 0), 2));
        String accepted = "end long-1 slow 0 2 a";

        assertThat(broken("end long-1 slow 0 1 a", accepted)).isEmpty();
        assertThat(broken(accepted, "start long-1 slow 0 3 b")).containsOnly(Promise.ONE_ACCEPTED_OUTCOME);
        assertThat(broken("start long-1 slow 0 2 a")).containsOnly(Promise.ONE_ACCEPTED_OUTCOME);
        assertThat(broken()).containsOnly(Promise.ONE_ACCEPTED_OUTCOME);
    }

    @Test
    void aTaskStartsAgainOnlyIfItMayAndUnderAHigherNumber() {
        assertThat(broken("start long-1 slow 0 1 a", "start long-1 slow 0 3 b")).isEmpty();
        assertThat(broken("start long-1 slow 0 1 a", "start long-1 slow 0 1 b"))
                .containsOnly(Promise.ONE_ACCEPTED_OUTCOME);
        assertThat(broken("start long-1 slow 0 2 a", "start long-1 slow 0 1 b"))
                .containsOnly(Promise.ONE_ACCEPTED_OUTCOME);
        assertThat(broken("start once-1 publish 0 1 a", "start once-1 publish 0 2 b"))
                .containsOnly(Promise.ONE_ACCEPTED_OUTCOME);
    }

    @Test
    void anAttemptMustBeDeadOnceTheNextHasStarted() {
        assertThat(broken("start long-1 slow 0 1 a", "start long-1 slow 0 2 b", "alive long-1 slow 0 1 a"))
                .containsOnly(Promise.ATTEMPTS_DO_NOT_OVERLAP);
    }

    @Test
    void eachLimitCanBeReachedButNotExceeded() {
        assertLimit("burst-1 many %d 1 a", Testbed.SLOTS);
        assertLimit("gpu-1 train %d 1 a", 1);
        assertLimit("pipeline-1 narrow %1$d 1 worker%1$d", 2);
        assertLimit("locked-%1$d first 0 1 worker%1$d", 1);
    }

    @Test
    void aReaderMustGetTheFilesOfTheAcceptedAttempt() {
        String[] twoAttempts = {"end files-1 make 0 1 a", "end files-1 make 0 2 b"};
        checksums.addAll(List.of(
                "made files-1 0 make 0 first 1", "made files-1 0 make 0 second 2", "read files-1 0 make 0 second x"));
        assertThat(broken(twoAttempts)).isEmpty();
        assertThat(broken(twoAttempts[0], "start files-1 make 0 2 b")).containsOnly(Promise.ARTIFACTS_SURVIVE_INTACT);

        for (String wrong : List.of(
                "read files-1 0 make 0 first x",
                "fetched files-1 0 make 0 other x",
                "read files-1 0 make 1 second x")) {
            checksums.set(2, wrong);
            assertThat(broken(twoAttempts)).as(wrong).containsOnly(Promise.ARTIFACTS_SURVIVE_INTACT);
        }
    }

    @Test
    void onlyAJobWithAnUnprotectedTaskMayLoseFiles() {
        jobs.put("files-1", new JobOutcome(JobOutcome.Kind.LOST_FILES, ""));
        unprotected.add(new Journal.Task("files-2", 0, "make", 0));
        assertThat(broken()).containsOnly(Promise.ARTIFACTS_SURVIVE_INTACT);
        unprotected.add(new Journal.Task("files-1", 0, "make", 0));
        assertThat(broken()).isEmpty();
    }

    @Test
    void everyArtifactOfASucceededJobMustHaveBeenFetched() {
        jobs.put("files-1", new JobOutcome(JobOutcome.Kind.SUCCEEDED, ""));
        List<String> journal = new ArrayList<>();
        for (String phase : List.of("make", "convert", "each", "gather")) {
            for (int index = 0; index < 4; index++) {
                journal.add("end files-1 %s %d 1 a".formatted(phase, index));
                checksums.add("made files-1 0 %s %d sum 1".formatted(phase, index));
                checksums.add("fetched files-1 0 %s %d sum fetch".formatted(phase, index));
            }
        }
        assertThat(broken(journal.toArray(String[]::new))).isEmpty();
        checksums.remove("fetched files-1 0 each 3 sum fetch");
        assertThat(broken(journal.toArray(String[]::new))).containsOnly(Promise.ARTIFACTS_SURVIVE_INTACT);
    }

    @Test
    void nothingMayBeLeft() {
        leftovers.add("/runs/1");
        assertThat(broken()).containsOnly(Promise.NOTHING_IS_LEFT);
    }

    @Test
    void aRunFailsIfAKindOfFaultNeverFiredAndNamesABrokenPromise() {
        jobs.put("gpu-1", new JobOutcome(JobOutcome.Kind.SUCCEEDED, ""));
        RunHistory withoutArtifacts = history("");
        checksums.add("read files-1 0 make 0 sum gather");
        RunHistory history = history("");
        List<Fault> both = List.of(Fault.KILL_WORKER, Fault.LOSE_QUORUM);
        Violation violation = new Violation(Promise.LIMITS_HOLD, "too many");

        assertThat(new ChaosReport(both, HashMultiset.create(both), history, List.of(), List.of()).passed())
                .isTrue();
        assertThat(new ChaosReport(both, HashMultiset.create(both), withoutArtifacts, List.of(), List.of()).passed())
                .isFalse();
        assertThat(new ChaosReport(both, HashMultiset.create(both.subList(0, 1)), history, List.of(), List.of()).text())
                .containsPattern("lose-quorum +NEVER FIRED")
                .endsWith("FAILED");
        assertThat(new ChaosReport(both, HashMultiset.create(both), history, List.of(violation), List.of()).text())
                .contains("BROKEN  promise 6, limits hold")
                .endsWith("FAILED");
    }

    @Test
    void aRunWithOutagesWithinTheGraceFailsUnlessAnAttemptOutlivedItsSessionAndWasAccepted() {
        jobs.put("gpu-1", new JobOutcome(JobOutcome.Kind.SUCCEEDED, ""));
        checksums.add("read files-1 0 make 0 sum gather");
        Journal.Task task = new Journal.Task("grace_plain-1", 0, "slow", 0);
        successes.add(new Success(task, 1));

        assertThat(reportAfter(new SessionEnd("a", 1)))
                .contains("and 1 of them were then accepted")
                .containsPattern("grace_plain +1 of 1 accepted")
                .endsWith("passed");
        for (SessionEnd missed : List.of(new SessionEnd("a", 0), new SessionEnd("a", 2), new SessionEnd("b", 1))) {
            assertThat(reportAfter(missed)).contains("NONE of them").endsWith("FAILED");
        }
        successes.clear();
        successes.add(new Success(task, 2));
        assertThat(reportAfter(new SessionEnd("a", 1)))
                .containsPattern("grace_plain +0 of 1 accepted")
                .endsWith("FAILED");
    }

    private String reportAfter(SessionEnd end) {
        sessionEnds.clear();
        sessionEnds.add(end);
        List<Fault> kinds = List.of(Fault.CUT_OFF_PAST_SESSION);
        RunHistory history = history("start grace_plain-1 0 slow 0 1 a 1\nend grace_plain-1 0 slow 0 1 a 1\n");
        return new ChaosReport(kinds, HashMultiset.create(kinds), history, List.of(), List.of()).text();
    }

    private void assertLimit(String attempt, int max) {
        assertThat(broken(atOnce(attempt, max))).isEmpty();
        assertThat(broken(atOnce(attempt, max + 1))).containsOnly(Promise.LIMITS_HOLD);
    }

    private static String[] atOnce(String attempt, int count) {
        return Stream.of("start ", "end ")
                .flatMap(event -> IntStream.range(0, count).mapToObj(at -> event + attempt.formatted(at)))
                .toArray(String[]::new);
    }

    private RunHistory history(String journal) {
        return new RunHistory(
                Journal.parse(journal),
                jobs,
                successes,
                Checksum.parse(String.join("\n", checksums)),
                unprotected,
                leftovers,
                sessionEnds);
    }

    /** Each line is an event, a job, a phase, an index, an attempt and a worker. */
    private List<Promise> broken(String... lines) {
        String journal = Stream.of(lines)
                .map(line -> line.replaceFirst("^\\S+ \\S+", "$0 0") + " 1\n")
                .collect(Collectors.joining());
        return Checker.check(history(journal)).stream().map(Violation::promise).toList();
    }
}
