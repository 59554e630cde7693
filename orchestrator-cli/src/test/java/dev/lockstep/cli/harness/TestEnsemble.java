package dev.lockstep.cli.harness;

import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.Ports;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A ZooKeeper ensemble on loopback, each server a process of its own that can be killed and started again. */
public final class TestEnsemble {
    public static final List<Integer> IDS = List.of(1, 2, 3);

    private final Sandbox sandbox;
    private final List<Integer> ports = Stream.generate(Ports::free).limit(9).toList();
    private final Map<Integer, Running> servers = new ConcurrentHashMap<>();

    /** Makes the key, starts the servers, and lets every later command find them. */
    public TestEnsemble(Sandbox sandbox) {
        this.sandbox = sandbox;
        ClusterKey.generate(sandbox.keyFile());
        sandbox.export("LOCKSTEP_ZK", address());
        startStoppedServers();
    }

    /** The value of {@code --zk} for servers, or proxies, on these ports. */
    public static String address(Stream<Integer> ports) {
        return ports.map(port -> "127.0.0.1:" + port).collect(Collectors.joining(","));
    }

    public String address() {
        return address(IDS.stream().map(this::clientPort));
    }

    public int clientPort(int id) {
        return ports.get(id - 1);
    }

    public Running server(int id) {
        return servers.get(id);
    }

    /** Starts the servers that are not running, on their old data, and waits until all serve. */
    public void startStoppedServers() {
        IDS.stream()
                .filter(id -> !servers.containsKey(id) || !server(id).isAlive())
                .forEach(this::launch);
        IDS.forEach(id -> server(id).awaitText("ZooKeeper is ready"));
    }

    private void launch(int id) {
        String peers = IDS.stream()
                .map(peer -> "127.0.0.1:" + ports.get(peer + 2) + ":" + ports.get(peer + 5))
                .collect(Collectors.joining(","));
        String listen = "127.0.0.1:" + clientPort(id);
        servers.put(
                id,
                sandbox.start(
                        "zookeeper", "--id=" + id, "--peers=" + peers, "--listen=" + listen, "--data-dir=zk" + id));
    }

    /** The id of the server that leads, once exactly one says so. */
    public int leader() {
        return Sandbox.eventually("a leader of the ensemble")
                .until(() -> IDS.stream().filter(this::isLeading).toList(), leaders -> leaders.size() == 1)
                .get(0);
    }

    private boolean isLeading(int id) {
        String log = server(id).err();
        return server(id).isAlive() && log.lastIndexOf("leading the ensemble") > log.lastIndexOf("without a leader");
    }
}
