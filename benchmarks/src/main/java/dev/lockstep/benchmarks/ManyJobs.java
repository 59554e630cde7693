package dev.lockstep.benchmarks;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.ImmutableMultiset;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The row in which a long queue of jobs loses its coordinator. */
record ManyJobs(BenchmarkContext bench) {
    private static final String VICTIM = "first";

    void measure() throws Exception {
        // Fewer could all be done before the kill.
        int jobs = Math.max(100, bench.sized(1_000));
        Samples submitting = new Samples();
        Samples failover = new Samples();
        Samples finishing = new Samples();
        for (int run = 0; run < bench.runs(); run++) {
            try (LocalCluster cluster = new LocalCluster(bench.newFolder("queue"))) {
                // With no slots it takes no task with it, so the pause is the election's and the recovery's alone.
                cluster.startAgent(VICTIM, 0, UnaryOperator.identity());
                cluster.await("a coordinator", () -> cluster.log(VICTIM).contains("coordinator is now " + VICTIM));
                cluster.startAgent("a", Workload.SLOTS / 2, UnaryOperator.identity());
                cluster.startAgent("b", Workload.SLOTS / 2, UnaryOperator.identity());
                Program.time(cluster.command("gate", "close", "start"));
                Path witness = Files.createFile(cluster.folder().resolve("witness"));
                Path job = Files.writeString(cluster.folder().resolve("queued.yaml"), """
                        phases:
                          - {name: only, gate: start, run: echo "$LOCKSTEP_JOB" >>witness}
                        """);

                long start = System.nanoTime();
                List<String> ids = IntStream.range(0, jobs)
                        .mapToObj(each -> cluster.client().submit(job, Map.of()))
                        .toList();
                submitting.add(BenchmarkContext.secondsSince(start));

                Process opening = cluster.command("gate", "open", "start").start();
                cluster.await("a first task", () -> Files.size(witness) > 0);
                start = System.nanoTime();
                cluster.await(
                        "a tenth of the jobs", () -> Files.readAllLines(witness).size() >= jobs / 10);
                cluster.kill(VICTIM);
                failover.add(untilDispatchResumes(witness, jobs));
                for (String id : ids) {
                    LocalCluster.requireDone(cluster.client().waitFor(id, LocalCluster.PATIENCE), 1);
                }
                verify(opening.waitFor() == 0, "the gate did not open");
                verify(
                        ImmutableMultiset.copyOf(Files.readAllLines(witness)).equals(ImmutableMultiset.copyOf(ids)),
                        "not every job ran once; see %s",
                        witness);
                finishing.add((Files.getLastModifiedTime(witness).toMillis() - System.currentTimeMillis()) / 1e3
                        + BenchmarkContext.secondsSince(start));
            }
        }
        bench.table().begin(ResultTable.count(jobs) + " queued jobs, whose coordinator is killed");
        bench.table().add("submitting them", submitting.show(" s"));
        bench.table()
                .add(
                        "from the kill until tasks start again",
                        failover.show(" s"),
                        "",
                        ResultTable.target("at most 10 s", failover.median() <= 10));
        bench.table().add("from the first task to the last", finishing.show(" s"));
    }

    /** Tasks that were offered before the kill still run, so dispatch resumes at the end of the longest silence. */
    private static double untilDispatchResumes(Path witness, int jobs) throws IOException, InterruptedException {
        long killedAt = System.nanoTime();
        long lastLineAt = killedAt;
        double longestSilence = 0;
        double resumed = 0;
        int lines = Files.readAllLines(witness).size();
        verify(lines < jobs, "all jobs were done before the kill");
        while (lines < jobs) {
            Thread.sleep(20);
            double silence = BenchmarkContext.secondsSince(lastLineAt);
            verify(silence < LocalCluster.PATIENCE.toSeconds(), "only %s of %s jobs ran", lines, jobs);
            int now = Files.readAllLines(witness).size();
            if (now > lines) {
                resumed = silence > longestSilence ? BenchmarkContext.secondsSince(killedAt) : resumed;
                longestSilence = Math.max(longestSilence, silence);
                lastLineAt = System.nanoTime();
                lines = now;
            }
        }
        return resumed;
    }
}
