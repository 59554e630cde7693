package dev.lockstep.cli.chaos;

import com.google.common.collect.Iterables;
import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Operator;
import dev.lockstep.cli.harness.TestEnsemble;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Measures how long a cluster with default settings starts no new work when its coordinator is killed. */
@Command(
        name = "failover",
        description = "Kill the coordinator, submit a job at once, and time how long its task takes to start.",
        showDefaultValues = true)
final class Failover implements Callable<Integer> {
    private static final Duration TARGET = Duration.ofSeconds(10);
    private static final List<String> AGENTS = List.of("agent1", "agent2", "agent3");

    @Option(names = "--kills", paramLabel = "N", description = "How many coordinators to kill, one after another.")
    private int kills = 10;

    @Override
    public Integer call() {
        Cluster cluster = Chaos.newCluster();
        TestEnsemble servers = new TestEnsemble(cluster);
        cluster.startAgents(AGENTS);
        List<Duration> times = new ArrayList<>();
        try (Operator operator = new Operator(cluster, servers.address())) {
            do {
                times.add(measure(cluster, operator, "job" + times.size()));
            } while (times.size() < kills);
        }
        Collections.sort(times);
        Duration longest = Iterables.getLast(times);
        System.out.printf(
                "shortest %s, median %s, longest %s; the target is %s%n",
                seconds(times.get(0)), seconds(times.get(times.size() / 2)), seconds(longest), seconds(TARGET));
        return longest.compareTo(TARGET) <= 0 ? 0 : 1;
    }

    private static Duration measure(Cluster cluster, Operator operator, String job) {
        String victim = operator.coordinator();
        long killedAt = System.nanoTime();
        cluster.agent(victim).kill();
        operator.submit(job, "phases: [{name: work, run: [touch, " + job + ".started]}]");
        cluster.awaitFile(job + ".started");
        Duration time = Duration.ofNanos(System.nanoTime() - killedAt);
        System.out.printf("%s killed; %s dispatching after %s%n", victim, operator.coordinator(), seconds(time));
        cluster.startAgent(victim);
        return time;
    }

    private static String seconds(Duration time) {
        return String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1000.0);
    }
}
