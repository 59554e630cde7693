package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.client.internal.PhaseOutput;
import dev.lockstep.value.Text;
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

    @Option(names = "--with-item", description = "Head each line with its task's item and a tab.")
    private boolean withItem;

    @Override
    protected boolean printsCsv() {
        return withItem;
    }

    @Override
    protected int execute() throws IOException {
        try (Connection connection = Connection.toInspect(options())) {
            JsonArray array = new JsonArray(terminal(), "");
            PhaseOutput output = connection.reads().output(job, phase, round);
            if (!withItem) {
                output.writeTo(
                        options().json() ? array.ofLines(false) : terminal().out());
            } else if (options().json()) {
                new ItemizedOutput(output).forEachLine(array::add);
            } else if (options().csv()) {
                new ItemizedOutput(output).forEachLine(new CsvTable(terminal(), "item line")::add);
            } else {
                new ItemizedOutput(output).writeTo(terminal().out());
            }
            if (options().json()) {
                array.end();
            }
            terminal().flush();
            output.caveat().ifPresent(caveat -> terminal().note("lockstep: " + Text.printable(caveat)));
            return ExitCode.SUCCESS;
        }
    }
}
