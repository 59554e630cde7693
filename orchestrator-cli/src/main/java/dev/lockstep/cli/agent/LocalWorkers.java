package dev.lockstep.cli.agent;

import com.google.common.collect.Lists;
import dev.lockstep.daemon.Agent;
import dev.lockstep.daemon.AgentSettings;
import dev.lockstep.job.definition.JobSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The agents of a local run, all in this process. */
final class LocalWorkers implements AutoCloseable {
    private final List<AgentSettings> settings;
    private final List<Agent> agents = new ArrayList<>();
    private volatile @Nullable Throwable failure;

    LocalWorkers(List<AgentSettings> settings) {
        this.settings = settings;
    }

    /**
     * Starts the agents, and returns once all have registered, so that a job's first phase can use every one. If one
     * fails later, the calling thread is interrupted.
     */
    void start() throws IOException, InterruptedException {
        for (AgentSettings agent : settings) {
            agents.add(Agent.start(agent));
        }
        Thread owner = Thread.currentThread();
        for (Agent agent : agents) {
            agent.awaitRegistered();
            agent.onFailure(cause -> {
                failure = cause;
                owner.interrupt();
            });
        }
    }

    /** Throws if one of the agents has failed. */
    void requireHealthy() {
        if (failure != null) {
            throw new IllegalStateException("a worker has ended", failure);
        }
    }

    List<String> optionsNeededBy(JobSpec job) {
        return MissingOptions.of(job, settings);
    }

    /** Closes the agents in reverse, so that the first one, which is the coordinator, stops last. */
    @Override
    public void close() {
        Lists.reverse(agents).forEach(Agent::close);
    }
}
