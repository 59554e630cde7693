package dev.lockstep.cli.chaos;

import dev.lockstep.cli.harness.Journal;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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
    ONCE(1, new Phase("publish", 4, 15, Rule.AT_MOST_ONCE)),
    /** Branches of different lengths, of which one has a condition that holds and one a condition that does not. */
    DIAMOND(
            1,
            new Phase("split", 2, 2, Rule.NONE),
            new Phase("left", 2, 3, Rule.NONE, new Needs(List.of("split"))),
            new Phase("right", 2, 12, Rule.NONE, new Needs(List.of("split"))),
            new Phase("taken", 1, 2, Rule.NONE, new If("left", true)),
            new Phase("untaken", 1, 2, Rule.NONE, new If("left", false)),
            new Phase("join", 1, 1, Rule.NONE, new Needs(List.of("right", "taken", "untaken")))),
    STAGES(
            1,
            new Phase("fetch", 6, 4, Rule.TWO_AT_ONCE),
            new Phase("parse", 6, 0, Rule.NONE, new Follows("fetch")),
            new Phase("store", 6, 2, Rule.NONE, new Follows("parse")),
            new Phase("last", 1, 1, Rule.NONE)),
    /** Fails at one item, and is then retried with a corrected file. */
    RETRIED(
            1,
            new Phase("fetch", 4, 2, Rule.NONE),
            new Phase("parse", 4, 2, Rule.FAILS_UNTIL_CORRECTED, new Follows("fetch")),
            new Phase("store", 4, 2, Rule.NONE, new Follows("parse")),
            new Phase("side", 1, 5, Rule.NONE, new Needs(List.of())),
            new Phase("last", 1, 1, Rule.NONE)),
    /** Passes artifacts on in each of the three ways. */
    FILES(
            1,
            new Phase("make", 4, 8, Rule.NONE).making(Artifacts.TREE),
            new Phase("convert", 4, 4, Rule.NONE, new Follows("make")).making(Artifacts.FILE),
            new Phase("each", 4, 4, Rule.NONE, new EachFileFrom("convert")).making(Artifacts.FILE),
            new Phase("gather", 4, 2, Rule.NONE).reading("make", "each")),
    /** Each round has artifacts of its own, and those of old rounds are deleted meanwhile. */
    ROUNDS(
            3,
            new Phase("map", 3, 3, Rule.NONE).making(Artifacts.TREE),
            new Phase("reduce", 1, 2, Rule.NONE).reading("map").making(Artifacts.FILE)),
    /** In this and the next three, tasks that outlast a session have a grace, and so may survive its end. */
    GRACE_PLAIN(1, new Phase("slow", 3, 70, Rule.TWO_AT_ONCE).withGrace(), new Phase("last", 1, 1, Rule.NONE)),
    GRACE_GANG(1, new Phase("together", 2, 70, Rule.GANG).withGrace(), new Phase("last", 1, 1, Rule.NONE)),
    GRACE_ONCE(1, new Phase("publish", 2, 70, Rule.AT_MOST_ONCE).withGrace()),
    GRACE_FILES(
            1,
            new Phase("make", 2, 70, Rule.LOCK).making(Artifacts.FILE).withGrace(),
            new Phase("gather", 1, 2, Rule.NONE).reading("make"));

    /** The exit code of the task that fails on purpose. */
    static final int PLANNED_EXIT = 42;

    /** What a phase waits for. */
    sealed interface Order {
        String keys();
    }

    /** Every phase before it, which is the default. */
    record AfterAll() implements Order {
        @Override
        public String keys() {
            return "";
        }
    }

    record Needs(List<String> phases) implements Order {
        @Override
        public String keys() {
            return ", needs: " + phases;
        }
    }

    record Follows(String phase) implements Order {
        @Override
        public String keys() {
            return ", follows: " + phase;
        }
    }

    /** The phase must make one file a task, so that a task reads the file of its own index. */
    record EachFileFrom(String phase) implements Order {
        @Override
        public String keys() {
            return ", each_file_from: " + phase;
        }
    }

    /** A task's output is its index, so the line 0 is always in a phase's output. */
    record If(String phase, boolean holds) implements Order {
        @Override
        public String keys() {
            return ", needs: [], if: {%s: '%s'}".formatted(phase, holds ? "0" : "absent");
        }
    }

    /**
     * A phase's tasks in one round.
     *
     * @param needed the tasks that must have ended before any of them starts
     */
    record Step(Phase phase, List<Journal.Task> tasks, Set<Journal.Task> needed) {}

    /** The scheduling constraint or the planned failure of a phase. */
    enum Rule {
        NONE(""),
        TWO_AT_ONCE(", parallel: 2"),
        GANG(", gang: true"),
        LOCK(", lock: shared"),
        GPU(", resources: {gpu: 1}"),
        AT_MOST_ONCE(", on_lost: fail, fail_fast: false"),
        FAILS_UNTIL_CORRECTED(", fail_fast: false");

        private final String keys;

        Rule(String keys) {
            this.keys = keys;
        }
    }

    /** What each task of a phase leaves as its artifacts. The last two are steps of {@code files.sh}. */
    enum Artifacts {
        NONE,
        FILE,
        TREE
    }

    /**
     * Each task reads the artifacts of its {@code inputs}, makes its own, and works for {@code tenths} of a second. One that
     * has a grace then goes on for as long as {@link Outages} holds it.
     */
    record Phase(
            String name,
            int count,
            int tenths,
            Rule rule,
            Order order,
            List<String> inputs,
            Artifacts artifacts,
            boolean hasGrace) {
        Phase(String name, int count, int tenths, Rule rule, Order order) {
            this(name, count, tenths, rule, order, List.of(), Artifacts.NONE, false);
        }

        Phase(String name, int count, int tenths, Rule rule) {
            this(name, count, tenths, rule, new AfterAll());
        }

        Phase reading(String... phases) {
            return new Phase(name, count, tenths, rule, order, List.of(phases), artifacts, hasGrace);
        }

        Phase making(Artifacts made) {
            return new Phase(name, count, tenths, rule, order, inputs, made, hasGrace);
        }

        Phase withGrace() {
            return new Phase(name, count, tenths, rule, order, inputs, artifacts, true);
        }

        boolean isSkipped() {
            return order instanceof If condition && !condition.holds();
        }

        private String yaml(ChaosJob job, boolean corrected) {
            String then = switch (rule) {
                case GANG -> ", lockstep, barrier";
                case FAILS_UNTIL_CORRECTED ->
                    corrected ? "" : ", bash, -c, 'test $LOCKSTEP_INDEX != 1 || exit " + PLANNED_EXIT + "'";
                default -> "";
            };
            String fanOut = order instanceof Follows || order instanceof EachFileFrom ? "" : ", count: " + count;
            String files = (inputs.isEmpty() ? "" : ", inputs: " + inputs)
                    + (artifacts == Artifacts.NONE ? "" : ", artifacts: true");
            List<String> steps = fileSteps(job);
            String first = steps.isEmpty() ? "" : "bash, files.sh, '" + String.join("', '", steps) + "', --, ";
            String held = hasGrace ? ", bash, " + Outages.HOLD_SCRIPT : "";
            String grace = hasGrace ? ", lost_after: " + Outages.GRACE.toSeconds() + "s" : "";
            return "{name: %s%s%s%s, run: [%sbash, task.sh, %d%s%s]%s%s}"
                    .formatted(name, fanOut, order.keys(), files, first, tenths, held, then, rule.keys, grace);
        }

        private List<String> fileSteps(ChaosJob job) {
            List<String> steps = new ArrayList<>();
            if (order instanceof Follows follows && job.phase(follows.phase()).artifacts() != Artifacts.NONE) {
                steps.add("partner:" + follows.phase());
            }
            if (order instanceof EachFileFrom source) {
                steps.add("item:" + source.phase());
            }
            inputs.forEach(
                    input -> steps.add("input:" + input + ":" + job.phase(input).count()));
            if (artifacts != Artifacts.NONE) {
                steps.add(artifacts.name().toLowerCase(Locale.ROOT));
            }
            return steps;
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
        return yaml(false);
    }

    /** The job file without its planned failure. */
    String correctedYaml() {
        return yaml(true);
    }

    private String yaml(boolean corrected) {
        String list =
                phases.stream().map(phase -> phase.yaml(this, corrected)).collect(Collectors.joining(", ", "[", "]"));
        return "phases: " + (rounds == 1 ? list : "[{name: loop, repeat: " + rounds + ", phases: " + list + "}]");
    }

    static Rule ruleOf(Journal.Task task) {
        return of(task.job()).phase(task.phase()).rule();
    }

    /** The kinds that have a phase with a grace. */
    static List<ChaosJob> withGrace() {
        return Stream.of(values())
                .filter(kind -> kind.phases.stream().anyMatch(Phase::hasGrace))
                .toList();
    }

    private Phase phase(String name) {
        return phases.stream()
                .filter(phase -> phase.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** The steps whose artifacts a job has when it has succeeded: those of its last round. */
    static List<Step> stepsToFetch(String job) {
        return steps(job).stream()
                .filter(step -> step.phase().artifacts() != Artifacts.NONE
                        && step.tasks().get(0).round() == of(job).rounds - 1)
                .toList();
    }

    /** A job's steps, in the order of its file. */
    static List<Step> steps(String job) {
        List<Step> steps = new ArrayList<>();
        for (int round = 0; round < of(job).rounds; round++) {
            for (Phase phase : of(job).phases) {
                List<Journal.Task> tasks = new ArrayList<>();
                for (int index = 0; index < phase.count(); index++) {
                    tasks.add(new Journal.Task(job, round, phase.name(), index));
                }
                Set<Journal.Task> needed = new LinkedHashSet<>();
                for (Step earlier : steps) {
                    if (needs(phase.order(), earlier.phase().name())) {
                        needed.addAll(earlier.needed());
                        needed.addAll(earlier.phase().isSkipped() ? List.of() : earlier.tasks());
                    }
                }
                steps.add(new Step(phase, tasks, needed));
            }
        }
        return steps;
    }

    private static boolean needs(Order order, String earlier) {
        return order instanceof AfterAll
                || (order instanceof Needs needs && needs.phases().contains(earlier))
                || (order instanceof EachFileFrom source && source.phase().equals(earlier))
                || (order instanceof If condition && condition.phase().equals(earlier));
    }
}
