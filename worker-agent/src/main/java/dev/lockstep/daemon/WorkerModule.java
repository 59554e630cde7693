package dev.lockstep.daemon;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import dev.lockstep.artifacts.AgentStores;
import dev.lockstep.connection.AgentClient;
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
    static AgentStores stores(AgentSettings settings) {
        return new AgentStores(
                settings.name(), settings.machine().folder(), settings.storage(), AgentClient.of(settings.address()));
    }

    @Provides
    @Singleton
    static Machine machine(AgentSettings settings, AgentStores stores) {
        return new Machine(settings.machine(), settings.resources(), stores);
    }

    @Provides
    @Singleton
    static WorkerService worker(
            AgentSettings settings,
            Machine machine,
            AgentEndpoint endpoint,
            AgentCounters counters,
            CurrentRegistration registration) {
        return new WorkerService(
                settings, machine, new Registrar(settings, machine, endpoint, counters, registration), registration);
    }
}
