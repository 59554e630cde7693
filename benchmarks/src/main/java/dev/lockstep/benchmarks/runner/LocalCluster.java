package dev.lockstep.benchmarks.runner;

import static com.google.common.base.Verify.verify;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.benchmarks.measure.BenchmarkContext;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.LockstepClient;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.ClusterKey;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;

/** A {@code lockstep zookeeper} and agents on loopback, each a process started by the launcher, and a Java client. */
public final class LocalCluster implements Runner {
    /** The limit on every wait except that for a timed job. */
    public static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static final Duration JOB_TIMEOUT = Duration.ofHours(2);
    private static final Duration HEALTH_INTERVAL = Duration.ofSeconds(10);

    private final Path folder;
    private final String address;
    private final String javaOptions;
    private final Map<String, Process> processes = new LinkedHashMap<>();
    private final LockstepClient client;

    /** Starts ZooKeeper alone. */
    public LocalCluster(Path folder) throws Exception {
        this(folder, "");
    }

    /** Starts ZooKeeper alone. It, the agents and the commands all get these options for the JVM. */
    public LocalCluster(Path folder, String javaOptions) throws Exception {
        int port = Program.freePort();
        this.javaOptions = javaOptions;
        this.folder = folder;
        this.address = "127.0.0.1:" + port;
        start("zookeeper", local("zookeeper", "--listen", address), () -> isListening(port));
        this.client = LockstepClient.connect(address, keyFile());
    }

    public static LocalCluster withTwoAgents(Path folder) throws Exception {
        LocalCluster cluster = new LocalCluster(folder);
        cluster.startAgent("a", Workload.SLOTS / 2, UnaryOperator.identity());
        cluster.startAgent("b", Workload.SLOTS / 2, UnaryOperator.identity());
        return cluster;
    }

    public void startAgent(String name, int slots, UnaryOperator<ProcessBuilder> adjust) throws Exception {
        Path log = folder.resolve(name + ".log");
        ProcessBuilder agent = command("agent", "--name", name, "--slots", String.valueOf(slots))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        start(name, adjust.apply(agent), () -> log(name).contains(" is ready"));
    }

    private void start(String name, ProcessBuilder command, Callable<Boolean> ready) throws Exception {
        processes.put(name, command.start());
        await(name + " to start", ready);
    }

    public void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (!condition.call()) {
            requireAlive();
            verify(System.nanoTime() < deadline, "gave up waiting for %s; see %s", what, folder);
            Thread.sleep(20);
        }
    }

    void requireAlive() {
        processes.forEach((name, process) -> verify(process.isAlive(), "%s has ended; see %s", name, folder));
    }

    public void kill(String agent) {
        Program.kill(requireNonNull(processes.remove(agent)));
    }

    public String log(String agent) throws IOException {
        return new String(Files.readAllBytes(folder.resolve(agent + ".log")), UTF_8);
    }

    private static boolean isListening(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException notYet) {
            return false;
        }
    }

    /** A {@code lockstep} command for this cluster. */
    public ProcessBuilder command(String... arguments) {
        ProcessBuilder command = local(arguments);
        command.environment().put("LOCKSTEP_ZK", address);
        return command;
    }

    /** A {@code lockstep} command without the cluster's address. */
    public ProcessBuilder local(String... arguments) {
        ProcessBuilder command = Program.in(
                folder,
                arguments[0],
                Lists.asList(BenchmarkContext.ROOT.resolve("bin/lockstep").toString(), arguments));
        command.environment().put("LOCKSTEP_KEY_FILE", keyFile().toString());
        command.environment().merge(Program.JAVA_OPTIONS, " " + javaOptions, String::concat);
        return command;
    }

    private Path keyFile() {
        return folder.resolve("cluster.key");
    }

    public ClusterAddress address() {
        return ClusterAddress.of(address, ClusterKey.read(keyFile()));
    }

    public Path folder() {
        return folder;
    }

    public LockstepClient client() {
        return client;
    }

    @Override
    public double run(Workload work) throws Exception {
        return run(work.writeJob(folder), work.total());
    }

    /** Returns the seconds from submit to finish of a job that has this many tasks. */
    public double run(Path jobFile, int tasks) throws InterruptedException {
        return run(jobFile, tasks, () -> {});
    }

    /** Also runs a health check periodically, which ends the wait by throwing. */
    public double run(Path jobFile, int tasks, Runnable check) throws InterruptedException {
        long start = System.nanoTime();
        String id = client.submit(jobFile, Map.of());
        while (true) {
            try {
                JobStatus status = client.waitFor(id, HEALTH_INTERVAL);
                double seconds = BenchmarkContext.secondsSince(start);
                requireDone(status, tasks);
                return seconds;
            } catch (TimeoutException stillRunning) {
                requireAlive();
                check.run();
                verify(
                        BenchmarkContext.secondsSince(start) < JOB_TIMEOUT.toSeconds(),
                        "%s does not end; see %s",
                        id,
                        folder);
            }
        }
    }

    public static void requireDone(JobStatus status, int tasks) {
        int succeeded =
                status.phases().stream().mapToInt(PhaseStatus::succeeded).sum();
        verify(
                status.state() == JobState.SUCCEEDED && succeeded == tasks,
                "%s is %s, with %s of %s tasks done: %s",
                status.id(),
                status.state(),
                succeeded,
                tasks,
                status.reason());
    }

    @Override
    public String version() {
        return "Lockstep";
    }

    @Override
    public List<ProcessHandle> workers() {
        return processes.values().stream().skip(1).map(Process::toHandle).toList();
    }

    @Override
    public void close() {
        client.close();
        Lists.reverse(List.copyOf(processes.values())).forEach(Program::kill);
    }
}
