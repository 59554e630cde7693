package dev.lockstep.cli.chaos;

import dev.lockstep.cli.harness.Journal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * A kind of job that the load generator submits. Both the job file and the checker derive from this description, so the
 * checker knows what was asked for without asking Lockstep.
 */
enum ChaosJob {
    PIPELINE(
            1,
            new Phase("wide", 6, 5, Rule.NONE),
            new Phase("narrow", 5, 3, Rule.TWO_AT_ONCE),
            new Phase("last", 1, 1, Rule.NONE)),
    /** Instant tasks, which are claimed and reported in batches. */
    BURST(1, new Phase("many", 60, 0, Rule.NONE), new Phase("last", 1, 0, Rule.NONE)),
    /** Tasks that outlast a session, so that an attempt that is not killed in time overlaps with the next. */
    LONG(1, new Phase("slow", 3, 120, Rule.NONE), new Phase("last", 1, 1, Rule.NONE)),
    GANG(1, new Phase("together", 4, 10, Rule.GANG), new Phase("last", 1, 1, Rule.NONE)),
    LOCKED(1, new Phase("first", 2, 8, Rule.LOCK), new Phase("second", 1, 8, Rule.LOCK)),
    GPU(1, new Phase("train", 5, 8, Rule.GPU)),
    LOOP(4, new Phase("map", 3, 2, Rule.NONE), new Phase("reduce", 1, 1, Rule.NONE)),
    ONCE(1, new Phase("publish", 4, 15, Rule.AT_MOST_ONCE));

    /** The scheduling constraint of a phase. */
    enum Rule {
        NONE(""),
        TWO_AT_ONCE(", parallel: 2"),
        GANG(", gang: true"),
        LOCK(", lock: shared"),
        GPU(", resources: {gpu: 1}"),
        AT_MOST_ONCE(", on_lost: fail, fail_fast: false");

        private final String keys;

        Rule(String keys) {
            this.keys = keys;
        }
    }

    /** Each task works for {@code tenths} of a second. */
    record Phase(String name, int count, int tenths, Rule rule) {
        private String yaml() {
            String then = rule == Rule.GANG ? ", lockstep, barrier" : "";
            return "{name: %s, count: %d, run: [bash, task.sh, %d%s]%s}"
                    .formatted(name, count, tenths, then, rule.keys);
        }
    }

    private final int rounds;
    private final List<Phase> phases;

    ChaosJob(int rounds, Phase... phases) {
        this.rounds = rounds;
        this.phases = List.of(phases);
    }

    String id(int number) {
        return name().toLowerCase(Locale.ROOT) + "-job" + number;
    }

    static ChaosJob of(String job) {
        return valueOf(job.substring(0, job.indexOf('-')).toUpperCase(Locale.ROOT));
    }

    String yaml() {
        String list = phases.stream().map(Phase::yaml).collect(Collectors.joining(", ", "[", "]"));
        return "phases: " + (rounds == 1 ? list : "[{name: loop, repeat: " + rounds + ", phases: " + list + "}]");
    }

    static Rule ruleOf(Journal.Task task) {
        return of(task.job()).phases.stream()
                .filter(phase -> phase.name().equals(task.phase()))
                .findFirst()
                .orElseThrow()
                .rule();
    }

    /** A job's tasks, phase by phase, in the order in which the phases must run. */
    static List<List<Journal.Task>> steps(String job) {
        List<List<Journal.Task>> steps = new ArrayList<>();
        for (int round = 0; round < of(job).rounds; round++) {
            for (Phase phase : of(job).phases) {
                List<Journal.Task> tasks = new ArrayList<>();
                for (int index = 0; index < phase.count(); index++) {
                    tasks.add(new Journal.Task(job, round, phase.name(), index));
                }
                steps.add(tasks);
            }
        }
        return steps;
    }
}
