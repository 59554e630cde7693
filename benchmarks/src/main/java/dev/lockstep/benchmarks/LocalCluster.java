package dev.lockstep.benchmarks;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.Lists;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.LockstepClient;
import dev.lockstep.client.PhaseStatus;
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
final class LocalCluster implements Runner {
    private static final Duration START_PATIENCE = Duration.ofMinutes(2);
    static final Duration JOB_PATIENCE = Duration.ofHours(1);

    private final Path folder;
    private final String address;
    private final Map<String, Process> processes = new LinkedHashMap<>();
    private final LockstepClient client;

    /** Starts ZooKeeper alone. */
    LocalCluster(Path folder) throws Exception {
        int port = Program.freePort();
        this.folder = folder;
        this.address = "127.0.0.1:" + port;
        start("zookeeper", local("zookeeper", "--listen", address), () -> isListening(port));
        this.client = LockstepClient.connect(address, keyFile());
    }

    static LocalCluster withTwoAgents(Path folder) throws Exception {
        LocalCluster cluster = new LocalCluster(folder);
        cluster.startAgent("a", Workload.SLOTS / 2, UnaryOperator.identity());
        cluster.startAgent("b", Workload.SLOTS / 2, UnaryOperator.identity());
        return cluster;
    }

    void startAgent(String name, int slots, UnaryOperator<ProcessBuilder> adjust) throws Exception {
        Path log = folder.resolve(name + ".log");
        ProcessBuilder agent = command("agent", "--name", name, "--slots", String.valueOf(slots))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        start(name, adjust.apply(agent), () -> Files.readString(log).contains(" is ready"));
    }

    private void start(String name, ProcessBuilder command, Callable<Boolean> ready) throws Exception {
        Process process = command.start();
        processes.put(name, process);
        long deadline = System.nanoTime() + START_PATIENCE.toNanos();
        while (!ready.call()) {
            verify(process.isAlive() && System.nanoTime() < deadline, "%s did not start; see %s", name, folder);
            Thread.sleep(50);
        }
    }

    private static boolean isListening(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException notYet) {
            return false;
        }
    }

    /** A {@code lockstep} command for this cluster. */
    ProcessBuilder command(String... arguments) {
        ProcessBuilder command = local(arguments);
        command.environment().put("LOCKSTEP_ZK", address);
        return command;
    }

    /** A {@code lockstep} command that is not told of the cluster. */
    ProcessBuilder local(String... arguments) {
        ProcessBuilder command = Program.in(
                folder,
                arguments[0],
                Lists.asList(Bench.ROOT.resolve("bin/lockstep").toString(), arguments));
        command.environment().put("LOCKSTEP_KEY_FILE", keyFile().toString());
        return command;
    }

    private Path keyFile() {
        return folder.resolve("cluster.key");
    }

    Path folder() {
        return folder;
    }

    LockstepClient client() {
        return client;
    }

    @Override
    public double run(Workload work) throws Exception {
        return run(work.writeJob(folder), work.total());
    }

    /** Returns the seconds from submit to finish of a job that has this many tasks. */
    double run(Path jobFile, int tasks) throws InterruptedException, TimeoutException {
        long start = System.nanoTime();
        JobStatus status = client.waitFor(client.submit(jobFile, Map.of()), JOB_PATIENCE);
        double seconds = Bench.secondsSince(start);
        requireDone(status, tasks);
        return seconds;
    }

    static void requireDone(JobStatus status, int tasks) {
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
