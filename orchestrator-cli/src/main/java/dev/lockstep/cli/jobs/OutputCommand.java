package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.client.PhaseState;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep output}. */
@Command(
        name = "output",
        description = {
            "Print a phase's output.",
            "That is what its successful tasks wrote to $LOCKSTEP_OUTPUT, in index order; with -o json, an array of lines."
        })
public final class OutputCommand extends JobCommand {
    @Parameters(index = "1", arity = "0..1", paramLabel = "PHASE", description = "The phase (the last without 'when').")
    private @Nullable String phase;

    @Option(names = "--round", paramLabel = "N", description = "A loop's round, from 0 (the latest).")
    private @Nullable Integer round;

    @Override
    protected int execute() throws IOException {
        try (Connection connection = Connection.toInspect(options())) {
            JsonArray array = new JsonArray(terminal(), "");
            PhaseState state = connection
                    .reads()
                    .output(
                            job,
                            phase,
                            round,
                            options().json() ? array.ofLines(false) : terminal().out());
            if (options().json()) {
                array.end();
            }
            terminal().flush();
            if (state != PhaseState.SUCCEEDED) {
                terminal().note("lockstep: the output may be incomplete: the phase's state is " + StatusText.of(state));
            }
            return ExitCode.SUCCESS;
        }
    }
}
