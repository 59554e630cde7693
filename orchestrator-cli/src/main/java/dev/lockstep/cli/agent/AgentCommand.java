package dev.lockstep.cli.agent;

import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.ListenAddress;
import dev.lockstep.cli.common.Logging;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.coordination.NodeNames;
import dev.lockstep.daemon.Agent;
import dev.lockstep.daemon.AgentSettings;
import dev.lockstep.host.MachineSettings;
import dev.lockstep.logs.JobLog;
import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.value.HostName;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep agent}. */
@Command(
        name = "agent",
        description = {
            "Run a worker, which also stands for coordinator.",
            "On TERM it stops its tasks with their grace, so that they run elsewhere, and leaves."
        })
public final class AgentCommand extends Subcommand {
    /** The threads and files that a running agent uses beyond those of a JVM that has only parsed its options. */
    private static final int OWN_THREADS = 20;

    private static final int OWN_FILES = 24;

    @Option(names = "--name", paramLabel = "NAME", description = "Unique in the cluster (the host's name).")
    private @Nullable String name;

    @Option(
            names = "--slots",
            paramLabel = "N",
            description = "Tasks at once; with 0 it only coordinates (its processors).")
    private int slots = Runtime.getRuntime().availableProcessors();

    @Mixin
    private HostOptions host;

    @Mixin
    private StorageOptions storage;

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "Where it serves logs, files and metrics (its address towards ZooKeeper, and a free port).")
    private @Nullable String listen;

    @Option(
            names = "--advertise",
            paramLabel = "HOST",
            description = "How other hosts reach it (the address that it listens on).")
    private @Nullable String advertise;

    @Option(
            names = "--session-timeout",
            paramLabel = "D",
            description = "How long it may be silent before its tasks run elsewhere (30s).")
    private Duration sessionTimeout = ClusterAddress.DEFAULT_SESSION_TIMEOUT;

    @Option(names = "--no-coordinator", description = "Never coordinate.")
    private boolean noCoordinator;

    @Option(names = "--retention", paramLabel = "D", description = "As coordinator, keep finished jobs this long (7d).")
    private Duration retention = Retention.DEFAULT.age();

    @Option(
            names = "--store-budget",
            paramLabel = "SIZE",
            description = "As coordinator, keep all jobs within this much of ZooKeeper (256m).")
    private @Nullable String budget;

    @Override
    protected int execute() throws IOException, InterruptedException {
        AgentSettings settings = settings();
        Logging.toStandardError();
        if (settings.mayCoordinate()) {
            Logging.progressTo(settings.machine().folder().resolve("coordinator.log"), true);
        }
        try (Agent agent = Agent.start(settings)) {
            new ForegroundAgent(settings, agent).serve();
        }
        return ExitCode.SUCCESS;
    }

    private AgentSettings settings() throws IOException {
        String worker = NodeNames.check("worker", name == null ? HostName.get() : name);
        if (slots == 0 && noCoordinator) {
            throw new RefusedException("with --slots 0 and --no-coordinator an agent would have nothing to do");
        }
        if (sessionTimeout.compareTo(Duration.ofSeconds(1)) < 0) {
            throw new RefusedException("--session-timeout must be at least 1s");
        }
        if (advertise != null && !advertise.matches("[\\w.-]+|[0-9a-fA-F.]*:[0-9a-fA-F.]*:[0-9a-fA-F:.]*")) {
            throw new RefusedException(
                    "--advertise takes a host's name or address without a port, not '" + advertise + "'");
        }
        Path folder = JobLog.agentFolder(options().dataDir(), worker);
        return new AgentSettings(
                options().cluster().withSessionTimeout(sessionTimeout),
                new MachineSettings(
                        worker,
                        folder,
                        host.gpus(),
                        host.secrets(),
                        host.logLimit(),
                        false,
                        options().asVariables(),
                        HostOptions.launcher()),
                slotsWithinLimits(HostOptions.slots(slots, 0)),
                host.labels(),
                host.amounts(),
                listen == null ? null : ListenAddress.parse(listen),
                advertise,
                !noCoordinator,
                new Retention(
                        retention,
                        budget == null
                                ? Retention.DEFAULT.budget()
                                : HostOptions.size("--store-budget", budget, Limits.KIB)),
                storage.settings());
    }

    /** Reduces the slots to the number of tasks that the kernel's limits allow. */
    private int slotsWithinLimits(int slots) {
        KernelLimits headroom = KernelLimits.measure().minus(OWN_THREADS, OWN_FILES);
        if (headroom.tasks() >= slots) {
            return slots;
        }
        if (headroom.tasks() == 0) {
            throw new RefusedException(
                    "this host has too few " + headroom.scarcest() + " left to run a task; raise that limit");
        }
        terminal()
                .note("lockstep: taking " + Text.count(headroom.tasks(), "slot") + ", not " + slots
                        + ", because this host has too few " + headroom.scarcest()
                        + " left for more; raise that limit");
        return headroom.tasks();
    }
}
