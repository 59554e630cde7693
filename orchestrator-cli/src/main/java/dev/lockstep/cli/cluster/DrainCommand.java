package dev.lockstep.cli.cluster;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.value.Text;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code lockstep drain} and {@code lockstep undrain}. */
public abstract class DrainCommand extends Subcommand {
    @Parameters(paramLabel = "WORKER", description = "The worker's name.")
    String worker;

    private final boolean drained;

    DrainCommand(boolean drained) {
        this.drained = drained;
    }

    @Override
    protected final int execute() {
        try (Connection connection = Connection.toLive(options())) {
            if (drained) {
                connection.operations().drain(worker);
            } else {
                connection.operations().undrain(worker);
            }
            String text = Text.printable(worker) + (drained ? " takes no more tasks" : " takes tasks again");
            report(Map.of("name", worker, "drained", drained), () -> terminal().println(text));
            return ExitCode.SUCCESS;
        }
    }

    /** {@code lockstep drain}. */
    @Command(name = "drain", description = "Let a worker finish its tasks and take no more, even after a restart.")
    public static final class Drain extends DrainCommand {
        Drain() {
            super(true);
        }
    }

    /** {@code lockstep undrain}. */
    @Command(name = "undrain", description = "Let a drained worker take tasks again.")
    public static final class Undrain extends DrainCommand {
        Undrain() {
            super(false);
        }
    }
}
