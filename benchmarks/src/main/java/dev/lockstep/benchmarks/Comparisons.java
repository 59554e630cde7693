package dev.lockstep.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.lockstep.benchmarks.measure.BenchmarkContext;
import dev.lockstep.benchmarks.measure.ResultTable;
import dev.lockstep.benchmarks.measure.Samples;
import dev.lockstep.benchmarks.runner.LocalCluster;
import dev.lockstep.benchmarks.runner.Peer;
import dev.lockstep.benchmarks.runner.Runner;
import dev.lockstep.benchmarks.runner.Runners;
import dev.lockstep.benchmarks.runner.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;

/** The rows in which Lockstep and its peers do the same work, taking turns. */
record Comparisons(BenchmarkContext bench, Runners runners) {
    private static final String LOCKSTEP = "Lockstep";
    private static final String TRUE = "/bin/true";

    void direct() throws Exception {
        Workload work = Workload.direct(bench.sized(10_000), TRUE);
        compare(
                        ResultTable.count(work.total()) + " tasks of `[/bin/true]`",
                        work,
                        Map.of(Peer.XARGS, 1, Peer.PARALLEL, 20, Peer.DASK, 10, Peer.HELIX, 125))
                .report(" tasks/s", seconds -> 1 / seconds, "", Map.of(Peer.XARGS, 1.25));
    }

    void text() throws Exception {
        Workload work = Workload.text(bench.sized(10_000), TRUE);
        compare(ResultTable.count(work.total()) + " tasks of `/bin/true` as text, in bash", work, Map.of(Peer.XARGS, 1))
                .report(" tasks/s", seconds -> 1 / seconds, "", Map.of(Peer.XARGS, 1.25));
    }

    void phases() throws Exception {
        Workload work = Workload.direct(Workload.SLOTS, TRUE).inPhases(bench.sized(300));
        compare(
                        work.phases() + " phases of 8 `[/bin/true]`",
                        work,
                        Map.of(Peer.XARGS, 1, Peer.PARALLEL, 30, Peer.DASK, 3, Peer.HELIX, 20))
                .report(
                        " ms a phase",
                        seconds -> seconds * Workload.SLOTS * 1000,
                        "",
                        Map.of(Peer.XARGS, 3.0, Peer.DASK, 1.0));
    }

    void busy() throws Exception {
        Workload work = Workload.direct(bench.sized(100) * Workload.SLOTS, "sleep", "0.1");
        DoubleUnaryOperator percent = seconds -> 100 * 0.1 / Workload.SLOTS / seconds;
        Result result = compare(
                work.total() + " tasks of `[sleep, 0.1]`",
                work,
                Map.of(Peer.XARGS, 1, Peer.PARALLEL, 4, Peer.DASK, 4, Peer.HELIX, 10));
        String target =
                ResultTable.target("at least 95%", result.lockstep.map(percent).median() >= 95);
        result.report("% of slots busy", percent, target, Map.of());
    }

    void uneven() throws Exception {
        List<String> sleeps = new ArrayList<>(Collections.nCopies(bench.sized(2_000), "0"));
        String title = ResultTable.count(sleeps.size()) + " instant tasks, then 16 of 2 s, in one phase";
        sleeps.addAll(Collections.nCopies(16, "2"));
        compare(title, Workload.text(sleeps, "sleep " + Workload.ITEM), Map.of(Peer.XARGS, 1))
                .report(" s", seconds -> seconds * sleeps.size(), "", Map.of(Peer.XARGS, 1.15));
    }

    /** The time of the barriers includes starting and ending the gang. */
    void barrier() throws Exception {
        int turns = bench.sized(100);
        LocalCluster cluster = runners.lockstep();
        Path gang = Files.writeString(cluster.folder().resolve("gang.yaml"), """
                phases:
                  - name: gang
                    count: %d
                    gang: true
                    run: for ((left = %d; left > 0; left--)); do lockstep barrier; done
                """.formatted(Workload.SLOTS, turns));
        Map<String, BenchmarkContext.Trial> trials = new LinkedHashMap<>();
        trials.put("barriers", () -> cluster.run(gang, Workload.SLOTS));
        trials.put(
                "phases",
                () -> cluster.run(Workload.direct(Workload.SLOTS, TRUE).inPhases(turns)));
        Map<String, Samples> seconds = bench.interleave("barrier", trials);
        Samples barrier = requireNonNull(seconds.get("barriers")).map(all -> all * 1000 / turns);
        Samples phase = requireNonNull(seconds.get("phases")).map(all -> all * 1000 / turns);
        double ratio = barrier.median() / phase.median();
        bench.table().begin(turns + " times `lockstep barrier` in a gang of 8");
        bench.table().add(LOCKSTEP, barrier.show(" ms a barrier"));
        bench.table()
                .add(
                        "Lockstep, as phases",
                        phase.show(" ms a phase"),
                        ResultTable.ratio(ratio),
                        ResultTable.target("at most 1×", ratio <= 1));
    }

    /** Each peer does the work divided by its divisor, so that the slow ones take no longer than the rest. */
    private Result compare(String title, Workload work, Map<Peer, Integer> divisors) throws Exception {
        Map<Object, BenchmarkContext.Trial> trials = new LinkedHashMap<>();
        trials.put(LOCKSTEP, trial(runners.lockstep(), work));
        Map<Peer, Workload> shares = new EnumMap<>(Peer.class);
        for (Map.Entry<Peer, Integer> entry : new EnumMap<>(divisors).entrySet()) {
            Workload share = entry.getValue() == 1 ? work : work.dividedBy(entry.getValue());
            runners.peer(entry.getKey()).ifPresent(runner -> {
                trials.put(entry.getKey(), trial(runner, share));
                shares.put(entry.getKey(), share);
            });
        }
        Map<Object, Samples> seconds = bench.interleave(title, trials);
        List<PeerResult> peers = new ArrayList<>();
        shares.forEach((peer, share) -> peers.add(new PeerResult(
                peer,
                share.equals(work)
                        ? ""
                        : share.phases() > 1
                                ? ", " + share.phases() + " phases"
                                : ", " + ResultTable.count(share.tasks()) + " tasks",
                requireNonNull(seconds.get(peer)).map(all -> all / share.total()))));
        bench.table().begin(title);
        return new Result(bench.table(), requireNonNull(seconds.get(LOCKSTEP)).map(all -> all / work.total()), peers);
    }

    private static BenchmarkContext.Trial trial(Runner runner, Workload work) {
        return BenchmarkContext.requiringForks(runner.version(), work.total(), () -> runner.run(work));
    }

    /** Samples are in seconds per task. */
    private record PeerResult(Peer peer, String share, Samples samples) {}

    private record Result(ResultTable table, Samples lockstep, List<PeerResult> peers) {
        /**
         * @param figure turns seconds per task into the unit
         * @param limits the most that Lockstep's time may be, as a multiple of a peer's
         */
        void report(String unit, DoubleUnaryOperator figure, String ownTarget, Map<Peer, Double> limits) {
            table.add(LOCKSTEP, lockstep.map(figure).show(unit), "", ownTarget);
            for (PeerResult other : peers) {
                double ratio = lockstep.median() / other.samples().median();
                Double limit = limits.get(other.peer());
                table.add(
                        other.peer() + other.share(),
                        other.samples().map(figure).show(unit),
                        ResultTable.ratio(ratio),
                        limit == null ? "" : ResultTable.target("at most " + ResultTable.ratio(limit), ratio <= limit));
            }
        }
    }
}
