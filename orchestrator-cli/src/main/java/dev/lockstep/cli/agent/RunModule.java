package dev.lockstep.cli.agent;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import com.google.inject.TypeLiteral;
import dev.lockstep.cli.Connection;
import dev.lockstep.cli.Logging;
import dev.lockstep.cli.Terminal;
import dev.lockstep.cli.display.Display;
import dev.lockstep.daemon.AgentSettings;
import java.util.List;

/** What a local run is made of. */
final class RunModule extends AbstractModule {
    private final Terminal terminal;
    private final Connection connection;
    private final LocalRun.Plan plan;
    private final List<AgentSettings> workers;

    RunModule(Terminal terminal, Connection connection, LocalRun.Plan plan, List<AgentSettings> workers) {
        this.terminal = terminal;
        this.connection = connection;
        this.plan = plan;
        this.workers = workers;
    }

    @Override
    protected void configure() {
        bind(Terminal.class).toInstance(terminal);
        bind(Connection.class).toInstance(connection);
        bind(LocalRun.Plan.class).toInstance(plan);
        bind(new TypeLiteral<List<AgentSettings>>() {}).toInstance(workers);
        bind(LocalWorkers.class);
        bind(LocalRun.class);
    }

    @Provides
    static Display display(Terminal terminal) {
        Display display = Display.on(terminal);
        Logging.warningsTo(display::note);
        return display;
    }
}
