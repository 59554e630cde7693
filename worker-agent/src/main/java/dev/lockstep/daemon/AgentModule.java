package dev.lockstep.daemon;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import dev.lockstep.coordinator.Candidate;
import dev.lockstep.host.Machine;
import java.time.Duration;
import java.util.Optional;

/** The whole agent: its features, and the order in which their services start. They stop in reverse. */
final class AgentModule extends AbstractModule {
    /** A candidate that cannot reach ZooKeeper has nothing to hand over, and must not delay the agent's exit. */
    private static final Duration HANDOVER_TIMEOUT = Duration.ofSeconds(2);

    private final AgentSettings settings;

    AgentModule(AgentSettings settings) {
        this.settings = settings;
    }

    @Override
    protected void configure() {
        binder().requireExplicitBindings();
        bind(AgentSettings.class).toInstance(settings);
        install(new WorkerModule());
        install(new CoordinatorModule());
        install(new HttpModule());
    }

    @Provides
    @Singleton
    static ServiceGroup services(
            Machine machine, AgentEndpoint endpoint, WorkerService worker, Optional<Candidate> candidate) {
        ServiceGroup services = new ServiceGroup();
        services.add(new ResourceService(() -> {}, machine::close));
        services.add(new ResourceService(endpoint::open, endpoint::close));
        services.add(worker);
        candidate.ifPresent(present -> services.add(present, HANDOVER_TIMEOUT));
        return services;
    }
}
