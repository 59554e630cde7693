package dev.lockstep.benchmarks;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.ImmutableMultiset;
import dev.lockstep.benchmarks.measure.BenchmarkContext;
import dev.lockstep.benchmarks.measure.ResultTable;
import dev.lockstep.benchmarks.measure.Samples;
import dev.lockstep.benchmarks.runner.LocalCluster;
import dev.lockstep.benchmarks.runner.Program;
import dev.lockstep.benchmarks.runner.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The row in which a long queue of jobs loses its coordinator. */
record ManyJobs(BenchmarkContext bench) {
    private static final String COORDINATOR = "first";

    void measure() throws Exception {
        // With fewer jobs, all could be done before the kill.
        int jobs = Math.max(100, bench.sized(1_000));
        Samples submitting = new Samples();
        Samples failover = new Samples();
        Samples finishing = new Samples();
        for (int run = 0; run < bench.runs(); run++) {
            try (LocalCluster cluster = new LocalCluster(bench.newFolder("queue"))) {
                // It has no slots, so killing it loses no task, and the pause measures only election and recovery.
                cluster.startAgent(COORDINATOR, 0, UnaryOperator.identity());
                cluster.await(
                        "a coordinator", () -> cluster.log(COORDINATOR).contains("coordinator is now " + COORDINATOR));
                cluster.startAgent("a", Workload.SLOTS / 2, UnaryOperator.identity());
                cluster.startAgent("b", Workload.SLOTS / 2, UnaryOperator.identity());
                Program.time(cluster.command("gate", "close", "start"));
                Path journal = Files.createFile(cluster.folder().resolve("journal"));
                Path job = Files.writeString(cluster.folder().resolve("queued.yaml"), """
                        phases:
                          - {name: only, gate: start, run: echo "$LOCKSTEP_JOB" >>journal}
                        """);

                long start = System.nanoTime();
                List<String> ids = IntStream.range(0, jobs)
                        .mapToObj(each -> cluster.client().submit(job, Map.of()))
                        .toList();
                submitting.add(BenchmarkContext.secondsSince(start));

                Process opening = cluster.command("gate", "open", "start").start();
                cluster.await("a first task", () -> Files.size(journal) > 0);
                start = System.nanoTime();
                cluster.await(
                        "a tenth of the jobs", () -> Files.readAllLines(journal).size() >= jobs / 10);
                cluster.kill(COORDINATOR);
                failover.add(untilDispatchResumes(journal, jobs));
                for (String id : ids) {
                    LocalCluster.requireDone(cluster.client().waitFor(id, LocalCluster.TIMEOUT), 1);
                }
                verify(opening.waitFor() == 0, "the gate did not open");
                verify(
                        ImmutableMultiset.copyOf(Files.readAllLines(journal)).equals(ImmutableMultiset.copyOf(ids)),
                        "not every job ran once; see %s",
                        journal);
                finishing.add((Files.getLastModifiedTime(journal).toMillis() - System.currentTimeMillis()) / 1e3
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

    /** Tasks that were offered before the kill still run, so dispatch resumes after the longest gap in the journal. */
    private static double untilDispatchResumes(Path journal, int jobs) throws IOException, InterruptedException {
        long killedAt = System.nanoTime();
        long lastLineAt = killedAt;
        double longestGap = 0;
        double resumed = 0;
        int lines = Files.readAllLines(journal).size();
        verify(lines < jobs, "all jobs were done before the kill");
        while (lines < jobs) {
            Thread.sleep(20);
            double gap = BenchmarkContext.secondsSince(lastLineAt);
            verify(gap < LocalCluster.TIMEOUT.toSeconds(), "only %s of %s jobs ran", lines, jobs);
            int now = Files.readAllLines(journal).size();
            if (now > lines) {
                resumed = gap > longestGap ? BenchmarkContext.secondsSince(killedAt) : resumed;
                longestGap = Math.max(longestGap, gap);
                lastLineAt = System.nanoTime();
                lines = now;
            }
        }
        return resumed;
    }
}
