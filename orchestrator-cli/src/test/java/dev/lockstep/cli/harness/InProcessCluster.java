package dev.lockstep.cli.harness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.artifacts.StorageSettings;
import dev.lockstep.client.LockstepClient;
import dev.lockstep.client.internal.Operations;
import dev.lockstep.client.internal.ReadModel;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.daemon.Agent;
import dev.lockstep.daemon.AgentSettings;
import dev.lockstep.host.MachineSettings;
import dev.lockstep.logs.JobLog;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.spec.JobFile;
import dev.lockstep.store.tree.Tree;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A real ZooKeeper server, agents and commands, all in the test's JVM; only tasks are processes. A job here costs a
 * fraction of a second. Keep it in a static field. Its tasks can call {@code await FILE}, which returns once that exists.
 */
public final class InProcessCluster extends Sandbox {
    private final TestZooKeeper zooKeeper = TestZooKeeper.start();
    private final Tree tree = zooKeeper.renewing().tree();
    private final Map<String, WorkerSetup> setups = new ConcurrentHashMap<>();
    private final Map<String, Agent> agents = new ConcurrentHashMap<>();
    private final Map<String, String> taskVariables;
    private volatile StorageSettings storage = StorageSettings.DEFAULT;
    final ReadModel reads = new ReadModel(tree);
    final Operations operations = new Operations(tree);

    public InProcessCluster() {
        Path await = writeScript("tools/await", "until [ -e \"$1\" ]; do sleep 0.02; done");
        taskVariables = Map.of(
                "PATH", await.getParent() + ":" + System.getenv("PATH"),
                "LOCKSTEP_ZK", zooKeeper.address().connectString(),
                "LOCKSTEP_KEY_FILE", zooKeeper.keyFile().toString());
        taskVariables.forEach(this::export);
    }

    /** Writes a shell script with its run bit. */
    public Path writeScript(String name, String body) {
        Path script = write(name, "#!/bin/sh\n" + body + "\n");
        assertThat(script.toFile().setExecutable(true)).isTrue();
        return script;
    }

    public LockstepClient client() {
        return LockstepClient.connect(zooKeeper.address().connectString(), zooKeeper.keyFile());
    }

    public Tree tree() {
        return tree;
    }

    /** For the agents that are started from now on. */
    public void setStorage(StorageSettings settings) {
        storage = settings;
    }

    /** Starts agents side by side, and waits until all have registered. */
    public void startAgents(WorkerSetup... workers) throws IOException, InterruptedException {
        for (WorkerSetup worker : workers) {
            setups.put(worker.name(), worker);
            agents.put(worker.name(), Agent.start(settings(worker)));
        }
        for (WorkerSetup worker : workers) {
            agents.get(worker.name()).awaitRegistered();
        }
    }

    private AgentSettings settings(WorkerSetup worker) {
        MachineSettings machine = new MachineSettings(
                worker.name(),
                agentFolder(worker.name()),
                worker.gpus(),
                folder().resolve("secrets"),
                worker.logLimit(),
                false,
                taskVariables,
                LAUNCHER);
        return new AgentSettings(
                zooKeeper.address(),
                machine,
                worker.slots(),
                worker.labels(),
                worker.amounts(),
                null,
                null,
                worker.coordinates(),
                Retention.DEFAULT,
                storage);
    }

    /** Stops an agent gracefully, as TERM does. */
    public void stopAgent(String name) {
        agents.remove(name).close();
    }

    /** Starts a stopped agent as it was before. */
    public void restartAgent(String name) throws IOException, InterruptedException {
        startAgents(setups.get(name));
    }

    public Path agentFolder(String name) {
        return JobLog.agentFolder(dataDir(), name);
    }

    /** Writes a job file into the folder of that name, where its tasks then start, and submits it. */
    public TestJob submit(String name, String yaml) {
        Path file = write(name + "/" + name + ".yaml", yaml);
        return new TestJob(this, name, operations.submit(JobFile.read(file, Map.of()), null));
    }

    /** A job that was stored by other means, and whose tasks start in the folder of this name. */
    public TestJob job(String name, String id) {
        return new TestJob(this, name, id);
    }

    /** Runs a command of {@code lockstep} in this JVM, so a relative path does not mean {@link #folder}. */
    public Result command(String... arguments) {
        return startCommand(arguments).await();
    }

    public InProcessCommand startCommand(String... arguments) {
        List<String> common = List.of(
                "--zk=" + zooKeeper.address().connectString(),
                "--key-file=" + zooKeeper.keyFile(),
                "--data-dir=" + folder().resolve("client"));
        return new InProcessCommand(common, List.of(arguments));
    }

    /** Ends what the test has left running, so that the next one finds every slot free. */
    @Override
    public void afterEach(ExtensionContext context) {
        List<String> unfinished = reads.unfinished();
        if (context.getExecutionException().isPresent()) {
            unfinished.forEach(job -> System.err.println(new TestJob(this, job, job)));
        }
        if (!unfinished.isEmpty()) {
            operations.abandonUnfinished();
            eventually("the end of " + unfinished).until(reads::unfinished, List::isEmpty);
        }
        super.afterEach(context);
    }

    @Override
    public void close() {
        agents.values().parallelStream().forEach(Agent::close);
        zooKeeper.close();
        super.close();
    }
}
