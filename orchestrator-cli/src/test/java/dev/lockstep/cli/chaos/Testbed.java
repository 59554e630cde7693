package dev.lockstep.cli.chaos;

import com.google.common.collect.Streams;
import com.google.common.io.Files;
import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Operator;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestEnsemble;
import dev.lockstep.client.internal.WorkerView;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.store.Layout;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/** Three ZooKeeper servers and some agents, each of which reaches the servers through proxies of its own. */
final class Testbed implements AutoCloseable {
    static final int SLOTS = 3;

    /** Short, so that most faults outlast a session. */
    static final Duration SESSION = Duration.ofSeconds(6);

    /** The one agent whose blobs faults destroy. Artifacts outlast the loss of one host, and nothing copies them again. */
    static final String FRAGILE_AGENT = "agent1";

    /** Of an agent's scratch files, only artifacts and cached blobs are as large. */
    private static final int ARTIFACT_BYTES = 64 * 1024;

    private final Cluster cluster;
    private final TestEnsemble servers;
    private final Operator operator;
    private final Map<String, List<TcpProxy>> networks = new TreeMap<>();

    Testbed(Cluster cluster, int agents) {
        this.cluster = cluster;
        this.servers = new TestEnsemble(cluster);
        this.operator = new Operator(cluster, servers.address());
        for (int number = 1; number <= agents; number++) {
            networks.put(
                    "agent" + number,
                    TestEnsemble.IDS.stream()
                            .map(id -> TcpProxy.to(servers.clientPort(id)))
                            .toList());
        }
        names().forEach(this::launch);
        awaitAgents();
    }

    TestEnsemble servers() {
        return servers;
    }

    Operator operator() {
        return operator;
    }

    List<String> names() {
        return List.copyOf(networks.keySet());
    }

    Running agent(String name) {
        return cluster.agent(name);
    }

    List<TcpProxy> network(String name) {
        return networks.get(name);
    }

    void launch(String name) {
        cluster.launchAgent(
                name,
                "--zk=" + TestEnsemble.address(network(name).stream().map(TcpProxy::port)),
                "--slots=" + SLOTS,
                "--resource=gpu=0",
                "--session-timeout=" + SESSION.toSeconds());
    }

    /** Waits until every agent is registered. One that has ended by itself fails the run. */
    void awaitAgents() {
        names().forEach(name -> agent(name).awaitText(" is ready"));
        Sandbox.eventually("the return of every agent")
                .until(() -> operator.workers().size() == networks.size());
    }

    /** Waits until tasks are running, and names the agents that have some. A fault in an idle cluster shows little. */
    List<String> awaitBusyAgents() {
        File journal = cluster.folder().resolve("journal").toFile();
        long before = journal.length();
        Sandbox.eventually("a sign of life from a task").until(() -> journal.length() > before);
        return Sandbox.eventually("a busy agent")
                .until(
                        () -> operator.workers().stream()
                                .filter(worker -> worker.running() > 0)
                                .map(WorkerView::name)
                                .toList(),
                        busy -> !busy.isEmpty());
    }

    /** Deletes every finished job, kills all agents but one, and lists the files and znodes that remain. */
    List<String> cleanUp() {
        operator.jobs().stream()
                .filter(job -> operator.status(job).state().isFinished())
                .forEach(operator::delete);
        List<String> leftovers = new ArrayList<>(awaitNone(this::filesOfJobs));
        String last = operator.coordinator();
        // One agent must stay, to remove the znodes of the others.
        names().stream()
                .filter(name -> !name.equals(last))
                .forEach(name -> agent(name).kill());
        leftovers.addAll(awaitNone(this::znodesBeyondOneAgent));
        return leftovers;
    }

    private List<String> filesOfJobs() {
        return names().stream()
                .flatMap(name -> Streams.concat(
                        below(name, "jobs"),
                        below(name, "blobs"),
                        below(name, "scratch").filter(file -> file.isFile() && file.length() >= ARTIFACT_BYTES)))
                .map(File::toString)
                .toList();
    }

    /** The files in an agent's store. */
    List<File> blobs(String name) {
        return below(name, "blobs").filter(File::isFile).toList();
    }

    private Stream<File> below(String agent, String folder) {
        File root = cluster.dataDir().resolve("agents/" + agent + "/" + folder).toFile();
        return Streams.stream(Files.fileTraverser().breadthFirst(root)).skip(1);
    }

    /** An agent has one node in each of four folders. */
    private List<String> znodesBeyondOneAgent() {
        Set<String> folders = new HashSet<>(Set.of(Layout.WORKERS, Layout.LEASES, Layout.MAILBOXES, Layout.ELECTION));
        List<String> znodes = new ArrayList<>(operator.znodes());
        znodes.removeIf(path -> folders.remove(Layout.parent(path)));
        return znodes;
    }

    private static List<String> awaitNone(Supplier<List<String>> things) {
        try {
            return Sandbox.eventually("nothing").until(things::get, List::isEmpty);
        } catch (ConditionTimeoutException e) {
            return things.get();
        }
    }

    @Override
    public void close() {
        operator.close();
        networks.values().stream().flatMap(List::stream).forEach(TcpProxy::close);
    }
}
