package dev.lockstep.cli.agent;

import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Signals;
import dev.lockstep.daemon.Agent;
import dev.lockstep.daemon.AgentSettings;
import dev.lockstep.value.Text;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs an agent until a signal stops it, or until it fails. */
final class ForegroundAgent {
    private static final Logger LOG = LoggerFactory.getLogger(ForegroundAgent.class);

    private final AgentSettings settings;
    private final Agent agent;
    private final AtomicBoolean stopping = new AtomicBoolean();

    ForegroundAgent(AgentSettings settings, Agent agent) {
        this.settings = settings;
        this.agent = agent;
    }

    void serve() throws InterruptedException {
        Signals.onStop(this::stop);
        agent.awaitRegistered();
        if (!stopping.get()) {
            LOG.info(
                    "agent {} is ready, with {}, on {}",
                    settings.machine().worker(),
                    Text.count(settings.slots(), "slot"),
                    settings.address());
        }
        agent.awaitEnd();
    }

    private void stop() {
        if (stopping.getAndSet(true)) {
            // A second signal exits without waiting for the grace period. The watchdog kills the tasks.
            Runtime.getRuntime().halt(ExitCode.FAILED);
        }
        LOG.info("stopping");
        agent.close();
    }
}
