package dev.lockstep.cli.agent;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import dev.lockstep.cli.common.Logging;
import dev.lockstep.daemon.Agent;
import dev.lockstep.daemon.AgentSettings;
import java.io.IOException;

/** What {@code lockstep agent} is made of. */
final class AgentModule extends AbstractModule {
    private final AgentSettings settings;

    AgentModule(AgentSettings settings) {
        this.settings = settings;
    }

    @Override
    protected void configure() {
        bind(AgentSettings.class).toInstance(settings);
        bind(AgentService.class);
    }

    @Provides
    static Agent agent(AgentSettings settings) throws IOException {
        Logging.toStandardError();
        if (settings.standsForCoordinator()) {
            Logging.progressTo(settings.machine().folder().resolve("coordinator.log"), true);
        }
        return Agent.start(settings);
    }
}
