package dev.lockstep.cli.chaos;

import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Journal;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.spec.syntax.Durations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import org.awaitility.core.ConditionTimeoutException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * {@code proofs/chaos}: runs a {@link LoadGenerator} and a {@link FaultSchedule}, then the {@link Checker}, and prints
 * a {@link ChaosReport}.
 */
@Command(
        name = "proofs/chaos",
        description = "Run jobs on a cluster on loopback under random faults, and check the promises.",
        showDefaultValues = true,
        subcommands = Failover.class)
public final class Chaos implements Callable<Integer> {
    @Option(names = "--time", paramLabel = "D", description = "Go on for at least this long.")
    private String time = "0s";

    @Option(names = "--faults", paramLabel = "N", description = "Go on for at least this many faults.")
    private int faults = 38;

    @Option(names = "--agents", paramLabel = "N", description = "How many agents, from 3.")
    private int agents = 3;

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "Fixes the order of faults and jobs, but not their timing.")
    private long seed = new Random().nextInt(1_000_000);

    @Option(
            names = "--only",
            paramLabel = "FAULT",
            split = ",",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description =
                    "Only these faults, of: ${COMPLETION-CANDIDATES}. The last breaks promises, and is otherwise left out.")
    private List<Fault> kinds = Fault.survivable();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = CommandLine.ScopeType.INHERIT,
            description = "Show this.")
    private boolean help;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Chaos()).execute(arguments));
    }

    /** A cluster whose processes end with this JVM, even on Ctrl-C. */
    static Cluster newCluster() {
        Cluster cluster = new Cluster();
        Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));
        return cluster;
    }

    @Override
    public Integer call() throws IOException {
        if (agents < 3) {
            System.err.println("--agents must be at least 3");
            return CommandLine.ExitCode.USAGE;
        }
        Duration length = Durations.parse(time);
        Cluster cluster = newCluster();
        Journal journal = new Journal(cluster);
        System.out.println("seed " + seed);
        try (Testbed testbed = new Testbed(cluster, agents);
                Fetcher fetcher = new Fetcher(cluster, testbed.servers().address())) {
            ChaosReport report =
                    run(cluster, testbed, journal, fetcher, Instant.now().plus(length));
            System.out.println(report.text());
            return report.passed() ? 0 : 1;
        } finally {
            Path folder = Files.createDirectories(Sandbox.ROOT.resolve("target/chaos/" + seed));
            Files.writeString(folder.resolve("journal"), journal.text());
            Files.writeString(folder.resolve("checksums"), cluster.read(Checksum.FILE));
            Files.writeString(folder.resolve("processes.log"), cluster.transcript());
            System.out.println("the journal, the checksums and every process's log are in " + folder);
        }
    }

    private ChaosReport run(Cluster cluster, Testbed testbed, Journal journal, Fetcher fetcher, Instant until) {
        Outages outages = new Outages(cluster, testbed, journal, new Random(seed));
        LoadGenerator load = new LoadGenerator(testbed.operator(), fetcher, new Random(seed));
        FaultSchedule schedule = new FaultSchedule(
                testbed,
                outages,
                kinds,
                new Random(seed),
                line -> System.out.printf("%tT %s%n", LocalTime.now(), line));
        List<String> errors = new ArrayList<>();
        try {
            while ((schedule.fired().size() < faults || Instant.now().isBefore(until)) && !load.hasFailed()) {
                schedule.injectNext();
            }
        } catch (AssertionError | ConditionTimeoutException e) {
            errors.add("the cluster did not recover: " + e.getMessage());
        }
        load.finish();
        List<String> leftovers = testbed.cleanUp();
        if (cluster.transcript().contains("\tat dev.lockstep.")) {
            errors.add("a process logged a stack trace");
        }
        RunHistory history = new RunHistory(
                Journal.parse(journal.text()),
                load.jobs(),
                load.successes(),
                Checksum.parse(cluster.read(Checksum.FILE)),
                load.unprotected(),
                leftovers,
                outages.sessionEnds());
        return new ChaosReport(kinds, schedule.fired(), history, Checker.check(history), errors);
    }
}
