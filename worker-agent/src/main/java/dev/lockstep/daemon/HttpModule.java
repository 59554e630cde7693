package dev.lockstep.daemon;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import dev.lockstep.agent.AgentCounters;
import dev.lockstep.coordinator.Candidate;
import java.util.Optional;

/** Serving logs, metrics and the health check. */
final class HttpModule extends AbstractModule {
    @Provides
    static MetricsReader metrics(
            AgentSettings settings,
            AgentCounters counters,
            CurrentRegistration registration,
            Optional<Candidate> candidate) {
        return new MetricsReader(settings.slots(), counters, registration, candidate);
    }

    @Provides
    @Singleton
    static Endpoint endpoint(AgentSettings settings, MetricsReader metrics) {
        return new Endpoint(settings, metrics::read);
    }
}
