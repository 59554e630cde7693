package dev.lockstep.benchmarks;

import static com.google.common.base.Verify.verify;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.benchmarks.measure.BenchmarkContext;
import dev.lockstep.benchmarks.measure.ResultTable;
import dev.lockstep.benchmarks.measure.Samples;
import dev.lockstep.benchmarks.runner.LocalCluster;
import dev.lockstep.benchmarks.runner.Program;
import dev.lockstep.benchmarks.runner.Workload;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.connection.Session;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/** The rows about very large phases. */
record ManyTasks(BenchmarkContext bench) {
    private static final String SMALL_HEAP = "32m";

    /** One run of each size, each on a new cluster: the larger takes ten minutes or more. */
    void million() throws Exception {
        double smaller = phaseOf(bench.sized(100_000), OptionalDouble.empty());
        phaseOf(bench.sized(1_000_000), OptionalDouble.of(smaller));
    }

    private double phaseOf(int tasks, OptionalDouble smaller) throws Exception {
        try (LocalCluster cluster = new LocalCluster(bench.newFolder("million"))) {
            cluster.startAgent("coordinator", 0, agent -> withHeap("256m", agent));
            for (String name : List.of("a", "b")) {
                cluster.startAgent(name, Workload.SLOTS / 2, ManyTasks::neverCoordinating);
            }
            cluster.run(Workload.direct(bench.sized(3_000), "/bin/true"));
            System.err.println("running " + ResultTable.count(tasks) + " tasks");
            double micros = cluster.run(Workload.direct(tasks, "/bin/true")) * 1e6 / tasks;
            double mib = (double) storedBytes(cluster) / Limits.MIB;
            double ratio = micros / smaller.orElse(micros);
            bench.table().begin(ResultTable.count(tasks) + " real tasks, coordinator's heap 256 MiB, one run");
            bench.table()
                    .add(
                            "time",
                            ResultTable.number(micros) + " µs a task",
                            smaller.isEmpty() ? "" : ResultTable.ratio(ratio),
                            smaller.isEmpty() ? "" : ResultTable.target("at most 1.2×", ratio <= 1.2));
            bench.table()
                    .add(
                            "ZooKeeper's data at the end",
                            ResultTable.number(mib) + " MiB",
                            "",
                            ResultTable.target("under 50 MiB", mib < 50));
            stream(cluster, tasks + 1, "tasks", "work");
            return micros;
        }
    }

    /** One run of each job, each on a new cluster: together they take forty minutes or more. */
    void follows() throws Exception {
        int items = bench.sized(1_000_000);
        double plain = microsPerTask(items, 1);
        double staged = microsPerTask(items, 3);
        double ratio = staged / plain;
        bench.table().begin(ResultTable.count(items) + " items, real tasks, every agent's heap 256 MiB, one run");
        bench.table().add("three stages with `follows`", ResultTable.number(staged) + " µs a task");
        bench.table()
                .add(
                        "a plain phase",
                        ResultTable.number(plain) + " µs a task",
                        ResultTable.ratio(ratio),
                        ResultTable.target("at most 1.3×", ratio <= 1.3));
    }

    private double microsPerTask(int items, int stages) throws Exception {
        try (LocalCluster cluster = new LocalCluster(bench.newFolder("follows"))) {
            cluster.startAgent("coordinator", 0, agent -> withHeap("256m", agent));
            for (String name : List.of("a", "b")) {
                cluster.startAgent(name, Workload.SLOTS / 2, agent -> withHeap("256m", neverCoordinating(agent)));
            }
            runStages(cluster, Math.min(items, 3_000) / stages + 1, stages);
            System.err.println("running " + ResultTable.count(items) + " items through " + Text.count(stages, "stage"));
            return runStages(cluster, items, stages) * 1e6 / items / stages;
        }
    }

    /** Returns the seconds of a job in which every phase after the first follows the one before. */
    private static double runStages(LocalCluster cluster, int items, int stages) throws Exception {
        List<String> lines = new ArrayList<>(List.of("phases:"));
        for (int stage = 0; stage < stages; stage++) {
            String fanOut = stage == 0 ? "range: 1-" + items : "follows: s" + (stage - 1);
            lines.add("  - {name: s%d, %s, run: [/bin/true]}".formatted(stage, fanOut));
        }
        Path job = Files.write(cluster.folder().resolve("stages.yaml"), lines);
        int tasks = items * stages;
        return BenchmarkContext.requiringForks("Lockstep", tasks, () -> cluster.run(job, tasks))
                .run();
    }

    private static ProcessBuilder neverCoordinating(ProcessBuilder agent) {
        agent.command().add("--no-coordinator");
        return agent;
    }

    /** Sums every node's path and data, as ZooKeeper does for its own data size. */
    private static long storedBytes(LocalCluster cluster) {
        try (Session session = Session.renewing(cluster.address())) {
            Tree tree = session.tree();
            long bytes = 0;
            Deque<String> paths = new ArrayDeque<>(Layout.TOP_LEVEL);
            for (String path = paths.poll(); path != null; path = paths.poll()) {
                bytes += Layout.ROOT.length()
                        + path.length()
                        + tree.read(path).map(node -> node.data().size()).orElse(0);
                paths.addAll(Layout.below(path, tree.children(path)));
            }
            return bytes;
        }
    }

    void pending() throws Exception {
        int many = Math.min(bench.sized(10_000_000), Limits.TASKS);
        try (LocalCluster cluster = LocalCluster.withTwoAgents(bench.newFolder("pending"))) {
            timeCommands(cluster, 100);
            Map<String, Samples> few = new LinkedHashMap<>();
            Map<String, Samples> all = new LinkedHashMap<>();
            for (int run = 0; run < bench.runs(); run++) {
                timeCommands(cluster, 100)
                        .forEach((command, seconds) -> few.computeIfAbsent(command, key -> new Samples())
                                .add(seconds * 1000));
                timeCommands(cluster, many)
                        .forEach((command, seconds) -> all.computeIfAbsent(command, key -> new Samples())
                                .add(seconds * 1000));
            }
            bench.table().begin(ResultTable.count(many) + " tasks pending, against 100");
            all.forEach((command, millis) -> {
                Samples base = requireNonNull(few.get(command));
                double ratio = millis.median() / base.median();
                bench.table()
                        .add(
                                command,
                                millis.show(" ms") + " against " + base.show(" ms"),
                                ResultTable.ratio(ratio),
                                ResultTable.target("at most 1.25×", ratio <= 1.25));
            });
            String id = cluster.client().submit(sleepingJob(cluster, many), Map.of());
            stream(cluster, many + 1, "tasks", id);
        }
    }

    private static Path sleepingJob(LocalCluster cluster, int tasks) throws IOException {
        return Workload.direct(tasks, "sleep", "3600").writeJob(cluster.folder());
    }

    /** Times each command, in seconds, on a job that fills every slot and has the rest of its tasks pending. */
    private static Map<String, Double> timeCommands(LocalCluster cluster, int tasks) throws Exception {
        Map<String, Double> seconds = new LinkedHashMap<>();
        seconds.put(
                "`submit`",
                Program.time(
                        cluster.command("submit", sleepingJob(cluster, tasks).toString())));
        cluster.await(
                "full slots",
                () -> cluster.client().status("work").phases().get(0).pending() == tasks - Workload.SLOTS);
        seconds.put("`jobs`", Program.time(cluster.command("jobs")));
        seconds.put("`status`", Program.time(cluster.command("status", "work")));
        long start = System.nanoTime();
        Program.time(cluster.command("cancel", "work"));
        JobStatus status = cluster.client().waitFor("work", LocalCluster.TIMEOUT);
        seconds.put("`cancel`, until the job has ended", BenchmarkContext.secondsSince(start));
        verify(
                status.state() == JobState.CANCELLED && status.phases().get(0).skipped() == tasks,
                "after a cancel: %s",
                status);
        return seconds;
    }

    /** An output near the limit, and larger than the reader's heap. */
    void output() throws Exception {
        int tasks = Math.min(bench.sized(64), 64);
        int lines = 130_000;
        try (LocalCluster cluster = LocalCluster.withTwoAgents(bench.newFolder("output"))) {
            cluster.run(Workload.text(tasks, "seq -w " + lines + " >>\"$LOCKSTEP_OUTPUT\""));
            bench.table().begin("an output of " + Text.size(7L * tasks * lines));
            stream(cluster, tasks * lines, "output", "work");
        }
    }

    private void stream(LocalCluster cluster, int lines, String... arguments) throws IOException, InterruptedException {
        long start = System.nanoTime();
        Process command = withHeap(SMALL_HEAP, cluster.command(arguments))
                .redirectOutput(Redirect.PIPE)
                .start();
        try (BufferedReader output = command.inputReader(UTF_8)) {
            long printed = output.lines().count();
            verify(
                    command.waitFor() == 0 && printed == lines,
                    "%s printed %s of %s lines; see %s",
                    arguments[0],
                    printed,
                    lines,
                    cluster.folder());
        }
        bench.table()
                .add(
                        "`" + arguments[0] + "` with `-Xmx" + SMALL_HEAP + "`",
                        ResultTable.count(lines) + " lines in "
                                + ResultTable.number(BenchmarkContext.secondsSince(start)) + " s");
    }

    private static ProcessBuilder withHeap(String size, ProcessBuilder command) {
        command.environment().merge(Program.JAVA_OPTIONS, " -Xmx" + size, String::concat);
        return command;
    }
}
