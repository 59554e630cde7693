package dev.lockstep.cli.chaos;

import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestEnsemble;
import dev.lockstep.connection.TcpProxy;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;

/** The faults that a chaos run injects. */
enum Fault {
    KILL_WORKER(Target.AGENT),
    KILL_COORDINATOR(Target.COORDINATOR),
    TERMINATE_AGENT(Target.AGENT),
    FREEZE_WORKER(Target.AGENT),
    FREEZE_COORDINATOR(Target.COORDINATOR),
    CUT_OFF_WORKER(Target.AGENT),
    CUT_OFF_COORDINATOR(Target.COORDINATOR),
    RESET_CONNECTIONS(Target.AGENT),
    LOSE_WORKERS_REPLIES(Target.AGENT),
    LOSE_COORDINATORS_REPLIES(Target.COORDINATOR),
    KILL_WATCHDOG(Target.AGENT),
    /** The agent is killed, and starts again with an empty store. */
    LOSE_BLOBS(Target.DISK),
    /** The agent is killed, and starts again with one wrong byte in every blob. */
    DAMAGE_BLOBS(Target.DISK),
    KILL_ZOOKEEPER_LEADER(Target.LEADER),
    KILL_ZOOKEEPER_FOLLOWER(Target.FOLLOWER),
    FREEZE_ZOOKEEPER_LEADER(Target.LEADER),
    FREEZE_ZOOKEEPER_FOLLOWER(Target.FOLLOWER),
    LOSE_QUORUM(Target.QUORUM),
    KILL_EVERYTHING(Target.EVERYTHING),
    FREEZE_PAST_SESSION(Target.AGENT, Length.PAST_SESSION),
    FREEZE_PAST_GRACE(Target.AGENT, Length.PAST_GRACE),
    CUT_OFF_PAST_SESSION(Target.AGENT, Length.PAST_SESSION),
    CUT_OFF_PAST_GRACE(Target.AGENT, Length.PAST_GRACE),
    LOSE_QUORUM_PAST_SESSION(Target.QUORUM, Length.PAST_SESSION),
    LOSE_QUORUM_PAST_GRACE(Target.QUORUM, Length.PAST_GRACE),
    /** The promises exclude this fault, so it is injected only on request, to show that the checker can fail. */
    KILL_AGENT_WITH_WATCHDOG(Target.AGENT);

    enum Target {
        AGENT,
        COORDINATOR,
        DISK,
        LEADER,
        FOLLOWER,
        QUORUM,
        EVERYTHING
    }

    /** How long a fault lasts. {@link Outages} times those that must outlast something. */
    enum Length {
        RANDOM,
        PAST_SESSION,
        PAST_GRACE
    }

    /** An injected fault, and how to end it. */
    record ActiveFault(String victim, Runnable heal) {}

    private final Target target;
    private final Length length;

    Fault(Target target) {
        this(target, Length.RANDOM);
    }

    Fault(Target target, Length length) {
        this.target = target;
        this.length = length;
    }

    Length length() {
        return length;
    }

    static List<Fault> survivable() {
        return List.copyOf(EnumSet.complementOf(EnumSet.of(KILL_AGENT_WITH_WATCHDOG)));
    }

    /** An agent's fault may overlap with a server's, because neither prevents injecting or healing the other. */
    boolean canOverlapWith(Fault next) {
        return targetsAgent()
                && EnumSet.of(Target.LEADER, Target.FOLLOWER, Target.QUORUM).contains(next.target)
                && length == Length.RANDOM
                && next.length == Length.RANDOM;
    }

    boolean targetsAgent() {
        return target == Target.AGENT || target == Target.COORDINATOR || target == Target.DISK;
    }

    /** Injects this fault; empty if it has no target. A worker is picked from the busy ones. */
    Optional<ActiveFault> inject(Testbed testbed, List<String> busy, Random random) {
        if (target == Target.DISK) {
            return Optional.of(new ActiveFault(Testbed.FRAGILE_AGENT, destroyBlobs(testbed, Testbed.FRAGILE_AGENT)));
        }
        if (targetsAgent()) {
            String name = target == Target.AGENT
                    ? busy.get(random.nextInt(busy.size()))
                    : testbed.operator().coordinator();
            return injectIntoAgent(testbed, name).map(heal -> new ActiveFault(name, heal));
        }
        if (target == Target.EVERYTHING) {
            return Optional.of(new ActiveFault("all", killEverything(testbed)));
        }
        int leader = testbed.servers().leader();
        int id = target == Target.LEADER ? leader : (leader + random.nextInt(2)) % 3 + 1;
        return Optional.of(new ActiveFault("server " + id, injectIntoServer(testbed.servers(), id)));
    }

    private Optional<Runnable> injectIntoAgent(Testbed testbed, String name) {
        Running agent = testbed.agent(name);
        List<TcpProxy> network = testbed.network(name);
        Runnable restart = () -> testbed.launch(name);
        return switch (this) {
            case KILL_WORKER, KILL_COORDINATOR -> {
                agent.kill();
                yield Optional.of(restart);
            }
            case TERMINATE_AGENT -> {
                agent.signal("TERM");
                yield Optional.of(() -> {
                    agent.await().succeeds();
                    restart.run();
                });
            }
            case FREEZE_WORKER, FREEZE_COORDINATOR, FREEZE_PAST_SESSION, FREEZE_PAST_GRACE ->
                Optional.of(freeze(agent));
            case CUT_OFF_WORKER, CUT_OFF_COORDINATOR, CUT_OFF_PAST_SESSION, CUT_OFF_PAST_GRACE ->
                Optional.of(disturb(network, TcpProxy::blackHole));
            case RESET_CONNECTIONS -> Optional.of(disturb(network, TcpProxy::cut));
            case LOSE_WORKERS_REPLIES, LOSE_COORDINATORS_REPLIES ->
                Optional.of(disturb(network, TcpProxy::dropReplies));
            case KILL_WATCHDOG -> killWatchdog(agent) ? Optional.of(() -> {}) : Optional.empty();
            case KILL_AGENT_WITH_WATCHDOG -> {
                killWatchdog(agent.signal("STOP"));
                agent.kill();
                yield Optional.of(restart);
            }
            default -> throw new IllegalStateException(this + " hits no agent");
        };
    }

    private Runnable destroyBlobs(Testbed testbed, String name) {
        Sandbox.eventually("a blob on " + name).until(() -> !testbed.blobs(name).isEmpty());
        testbed.agent(name).kill();
        try {
            for (File blob : testbed.blobs(name)) {
                if (this == LOSE_BLOBS) {
                    Files.delete(blob.toPath());
                } else if (blob.length() > 0) {
                    byte[] content = Files.readAllBytes(blob.toPath());
                    content[content.length / 2]++;
                    Files.write(blob.toPath(), content);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return () -> testbed.launch(name);
    }

    private Runnable injectIntoServer(TestEnsemble servers, int id) {
        if (this == FREEZE_ZOOKEEPER_LEADER || this == FREEZE_ZOOKEEPER_FOLLOWER) {
            return freeze(servers.server(id));
        }
        servers.server(id).kill();
        if (target == Target.QUORUM) {
            servers.server(id % 3 + 1).kill();
        }
        return servers::startStoppedServers;
    }

    private static Runnable killEverything(Testbed testbed) {
        TestEnsemble.IDS.forEach(id -> testbed.servers().server(id).kill());
        testbed.names().forEach(name -> testbed.agent(name).kill());
        return () -> {
            testbed.names().forEach(testbed::launch);
            testbed.servers().startStoppedServers();
        };
    }

    private static Runnable freeze(Running process) {
        process.signal("STOP");
        return () -> process.signal("CONT");
    }

    private static Runnable disturb(List<TcpProxy> network, Consumer<TcpProxy> disturbance) {
        network.forEach(disturbance);
        return () -> network.forEach(TcpProxy::restore);
    }

    private static boolean killWatchdog(Running agent) {
        return agent.descendants().stream()
                .filter(child ->
                        List.of(child.info().arguments().orElse(new String[0])).contains("task-watchdog"))
                .anyMatch(ProcessHandle::destroyForcibly);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
