package dev.lockstep.daemon;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import dev.lockstep.host.Machine;
import dev.lockstep.worker.AgentCounters;

/** Binds what runs tasks: the worker's service, the machine, and the state that other services read. */
final class WorkerModule extends AbstractModule {
    @Override
    protected void configure() {
        bind(AgentCounters.class).toInstance(new AgentCounters());
        bind(CurrentRegistration.class).toInstance(new CurrentRegistration());
    }

    @Provides
    @Singleton
    static Machine machine(AgentSettings settings) {
        return new Machine(settings.machine());
    }

    @Provides
    @Singleton
    static WorkerService worker(
            AgentSettings settings,
            Machine machine,
            AgentEndpoint endpoint,
            AgentCounters counters,
            CurrentRegistration registration) {
        return new WorkerService(settings, machine, endpoint, counters, registration);
    }
}
