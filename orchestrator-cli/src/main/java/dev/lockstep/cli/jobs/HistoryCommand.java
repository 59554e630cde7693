package dev.lockstep.cli.jobs;

import com.google.common.base.Joiner;
import com.google.common.base.Strings;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.Table;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.client.internal.History;
import java.time.Instant;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code lockstep history}. */
@Command(
        name = "history",
        description = "List the jobs that ended in the last 90 days, the last first, even if they were deleted.")
public final class HistoryCommand extends Subcommand {
    @Parameters(arity = "0..1", paramLabel = "NAME", description = "Only jobs of this name or id.")
    private @Nullable String name;

    @Override
    protected boolean printsCsv() {
        return true;
    }

    @Override
    protected int execute() {
        try (Connection connection = Connection.toInspect(options())) {
            Stream<History.EndedJob> rows = new History(connection.tree()).rows(name);
            if (options().json()) {
                JsonArray array = new JsonArray(terminal(), "");
                rows.forEach(array::add);
                array.end();
            } else if (options().csv()) {
                rows.forEach(new CsvTable(
                        terminal(),
                        "id name state submitted_by submitted_at started_at ended_at scheduled_at"
                                + " succeeded failed cancelled skipped reason retried deleted")::add);
            } else {
                Table table = new Table("ID", "STATE", "STARTED", "TIME", "SUCCEEDED", "FAILED", "BY", "NOTE");
                rows.forEach(row -> table.add(
                        row.id(),
                        StatusText.of(row.state()),
                        StatusText.time(row.startedAt()),
                        StatusText.elapsed(row.startedAt(), row.endedAt(), Instant.now()),
                        row.succeeded(),
                        row.failed(),
                        row.submittedBy(),
                        note(row)));
                table.printTo(terminal());
            }
            return ExitCode.SUCCESS;
        }
    }

    private static @Nullable String note(History.EndedJob row) {
        return Strings.emptyToNull(Joiner.on("; ")
                .skipNulls()
                .join(Arrays.asList(
                        row.scheduledAt() == null ? null : "for " + row.scheduledAt(),
                        row.reason(),
                        row.retried() ? "retried" : null,
                        row.deleted() ? "deleted" : null)));
    }
}
