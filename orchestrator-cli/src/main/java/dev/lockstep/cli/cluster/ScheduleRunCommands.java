package dev.lockstep.cli.cluster;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.jobs.SubmittingCommand;
import dev.lockstep.client.internal.ScheduleRuns;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code lockstep schedule} that start runs outside a schedule's own slots. */
final class ScheduleRunCommands {
    private ScheduleRunCommands() {}

    @Command(name = "run", description = "Start a run of a schedule now, and print its id.")
    static final class Run extends SubmittingCommand {
        @Parameters(paramLabel = "NAME", description = "The schedule, which has its job's name.")
        private String name;

        @Override
        protected int execute() throws InterruptedException {
            try (Connection connection = Connection.toLive(options())) {
                return onSubmitted(
                        connection, connection.operations().scheduleRuns().run(name));
            }
        }
    }

    @Command(
            name = "backfill",
            description = {
                "Start a run for each past slot in a span, oldest first.",
                "A time is ISO 8601, a date or a duration ago, in the schedule's zone."
            })
    static final class Backfill extends ScheduleCommand.NamedScheduleCommand {
        @Option(names = "--from", paramLabel = "T", description = "The start of the span, which is included.")
        private @Nullable String from;

        @Option(names = "--to", paramLabel = "T", description = "Its end, which is included too.")
        private @Nullable String to;

        @Option(names = "--parallel", paramLabel = "N", description = "How many runs at once (1).")
        private int parallel = 1;

        @Option(names = "--cancel", description = "Instead, start no more runs of the backfill that is going on.")
        private boolean cancels;

        @Override
        protected int execute() {
            if (cancels && from == null && to == null) {
                return change(
                        (operations, schedule) -> operations.scheduleRuns().cancelBackfill(schedule));
            }
            if (cancels || from == null || to == null) {
                throw new RefusedException("give both --from and --to, or else --cancel");
            }
            try (Connection connection = Connection.toLive(options())) {
                ScheduleRuns.Planned planned =
                        connection.operations().scheduleRuns().backfill(name, from, to, parallel);
                report(
                        planned,
                        () -> terminal()
                                .println(Text.printable(name) + ": " + Text.count(planned.runs(), "run")
                                        + ", for the slots from " + planned.firstSlot() + " to " + planned.lastSlot()));
                return ExitCode.SUCCESS;
            }
        }
    }
}
