package dev.lockstep.daemon;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import dev.lockstep.coordinator.Candidate;
import dev.lockstep.events.EventFiles;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Binds the agent's candidate in the election of the coordinator. It is absent with {@code --no-coordinator}. */
final class CoordinatorModule extends AbstractModule {
    @Provides
    @Singleton
    static Optional<Candidate> candidate(AgentSettings settings, CurrentRegistration registration) {
        if (!settings.mayCoordinate()) {
            return Optional.empty();
        }
        // Registering proves that no other agent has this name. In a local run none can, so there is no need to wait.
        CompletableFuture<?> eligible =
                settings.machine().local() ? CompletableFuture.completedFuture(null) : registration.first();
        return Optional.of(new Candidate(
                settings.address(),
                settings.name(),
                settings.retention(),
                new EventFiles(settings.machine().folder()),
                eligible));
    }
}
