package dev.lockstep.cli.harness;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.connection.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A {@link Sandbox} with a ZooKeeper server and agents, each a process of its own. Once ZooKeeper has been started,
 * every command finds it through {@code LOCKSTEP_ZK}.
 */
public final class Cluster extends Sandbox {
    private final int port = Ports.free();
    private final Map<String, Running> agents = new ConcurrentHashMap<>();

    /** The value of {@code --zk}. */
    public String address() {
        return "127.0.0.1:" + port;
    }

    /** The port of the server, for a proxy to forward to. */
    public int port() {
        return port;
    }

    /** Starts the server, or starts it again on the same port and data, and waits until it listens. */
    public Running startZooKeeper() {
        Running server = start("zookeeper", "--listen", address());
        eventually("ZooKeeper at " + address()).until(() -> !server.isAlive() || isListening());
        assertThat(server.isAlive()).as(server.err()).isTrue();
        export("LOCKSTEP_ZK", address());
        return server;
    }

    /** Starts an agent, or starts it again, and waits until it has registered. */
    public Running startAgent(String name, String... options) {
        return launchAgent(name, options).awaitText(" is ready");
    }

    /** Starts agents side by side, with the same options, and waits until all have registered. */
    public void startAgents(List<String> names, String... options) {
        names.forEach(name -> launchAgent(name, options));
        names.forEach(name -> agent(name).awaitText(" is ready"));
    }

    /** Starts an agent without waiting for it. */
    public Running launchAgent(String name, String... options) {
        List<String> arguments = new ArrayList<>(List.of("agent", "--name", name));
        arguments.addAll(List.of(options));
        Running agent = start(arguments.toArray(String[]::new));
        agents.put(name, agent);
        return agent;
    }

    /** The agent of this name that was started last. */
    public Running agent(String name) {
        return requireNonNull(agents.get(name), name);
    }

    /** Writes {@code name.yaml}, submits it and returns the job's id. */
    public String submit(String name, String yaml, String... options) {
        List<String> arguments =
                new ArrayList<>(List.of("submit", write(name + ".yaml", yaml).toString()));
        arguments.addAll(List.of(options));
        return run(arguments.toArray(String[]::new)).succeeds().out().strip();
    }

    public JsonNode status(String job) {
        return run("status", job, "-o", "json").succeeds().json();
    }

    /** Waits until the job's status meets the condition, and returns that status. It follows one {@code watch}. */
    public JsonNode awaitStatus(String job, Predicate<JsonNode> condition) {
        Running watch = start("watch", job, "-o", "json");
        Supplier<Optional<JsonNode>> match = () -> {
            String seen = watch.out();
            return seen.substring(0, seen.lastIndexOf('\n') + 1)
                    .lines()
                    .map(line -> new Result("watch", 0, line, "").json())
                    .filter(condition)
                    .findFirst();
        };
        eventually("a status of " + job)
                .until(() -> !watch.isAlive() || match.get().isPresent());
        watch.kill();
        return match.get().orElseThrow(() -> new AssertionError(job + " ended without the expected status"));
    }

    /** The name of the agent that coordinates, once one does. */
    public String coordinator() {
        return eventually("a coordinator")
                .until(this::findCoordinator, Optional::isPresent)
                .orElseThrow();
    }

    private Optional<String> findCoordinator() {
        return run("workers", "-o", "json")
                .succeeds()
                .json()
                .valueStream()
                .filter(worker -> worker.path("coordinator").asBoolean())
                .map(worker -> worker.path("name").asText())
                .findFirst();
    }

    private boolean isListening() {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException notYet) {
            return false;
        }
    }
}
