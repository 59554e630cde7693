package dev.lockstep.cli.logs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.client.internal.EventLog;
import dev.lockstep.client.internal.Json;
import dev.lockstep.events.EventReader;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.store.ClusterFormat;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep events}. */
@Command(
        name = "events",
        description = {
            "Print the coordinator's log, from any host and across coordinators.",
            "With -o json, each line is an object. Exits with 3 if a stretch cannot be read."
        })
public final class EventsCommand extends Subcommand {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS ", Locale.ROOT).withZone(ZoneId.systemDefault());

    @Parameters(
            arity = "0..1",
            paramLabel = "JOB",
            description = "Only this job's lines: an id, or a name for its latest run.")
    private @Nullable String job;

    @Option(
            names = {"-f", "--follow"},
            description = "Go on printing, until the job has ended if one is named.")
    private boolean follow;

    @Option(names = "--since", paramLabel = "T", description = "Only lines since this time, date or duration ago.")
    private @Nullable String since;

    @Override
    protected int execute() throws IOException, InterruptedException {
        try (Connection connection = Connection.toInspect(options())) {
            connection.noteOutages(terminal()::note);
            if (new ClusterFormat(connection.tree()).read() == Feature.FIRST_FORMAT) {
                terminal()
                        .note(
                                "lockstep: the cluster is in format 1; a coordinator of that release keeps no events, so its lines are missing");
            }
            boolean complete = new EventLog(connection.tree(), LogsCommand.access(options()))
                    .read(job, since, follow, () -> !connection.isLocalWithoutRun(), new Printer());
            return complete ? ExitCode.SUCCESS : ExitCode.UNREACHABLE;
        }
    }

    private final class Printer implements EventReader.Sink {
        @Override
        public void accept(EventReader.Line line) {
            if (options().json()) {
                terminal().print(Json.line(line) + "\n");
            } else if (!line.missing()) {
                terminal().print(TIME.format(line.time()) + Text.printable(line.text()) + "\n");
            }
            if (line.missing()) {
                terminal().flush();
                terminal().note("lockstep: " + line.text());
            }
        }

        @Override
        public void onCaughtUp() {
            terminal().flush();
        }
    }
}
