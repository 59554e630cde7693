package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.Table;
import dev.lockstep.cli.display.JobCells;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.client.JobState;
import dev.lockstep.client.internal.JobFilter;
import dev.lockstep.client.internal.JobSummary;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lockstep jobs}. */
@Command(name = "jobs", description = "List jobs, newest first.")
public final class JobsCommand extends Subcommand {
    @Option(
            names = "--state",
            paramLabel = "STATE",
            description = "Only those that are pending, running, paused, succeeded, failed or cancelled.")
    private @Nullable JobState state;

    @Option(names = "--name", paramLabel = "GLOB", description = "Only those whose name matches, with * and ?.")
    private @Nullable String name;

    @Option(
            names = "--since",
            paramLabel = "T",
            description = "Only those submitted since this time, date or duration ago.")
    private @Nullable String since;

    @Option(names = "--by", paramLabel = "USER", description = "Only those submitted by this user, user@host or token.")
    private @Nullable String by;

    @Override
    protected boolean printsCsv() {
        return true;
    }

    @Override
    protected int execute() {
        JobFilter filter = JobFilter.of(state == null ? List.of() : List.of(state), name, since, by);
        try (Connection connection = Connection.toInspect(options())) {
            List<JobSummary> jobs = connection.reads().jobs(filter, 0, Integer.MAX_VALUE);
            if (options().csv()) {
                jobs.forEach(new CsvTable(
                        terminal(),
                        "id name state phase total succeeded failed failed_tasks submitted_by submitted_at"
                                + " started_at ended_at waiting_for problem")::add);
            } else {
                report(jobs, () -> print(jobs));
            }
            return ExitCode.SUCCESS;
        }
    }

    private void print(List<JobSummary> jobs) {
        Instant now = Instant.now();
        Table table = new Table("ID", "STATE", "PHASE", "TASKS", "SUBMITTED", "TIME", "WAITING FOR");
        for (JobSummary job : jobs) {

            table.add(
                    job.id(),
                    job.cancelling() ? "cancelling" : StatusText.of(job.state()),
                    JobCells.phases(job),
                    JobCells.tasks(job),
                    job.submittedAt().equals(Instant.EPOCH) ? null : StatusText.time(job.submittedAt()),
                    StatusText.elapsed(job.startedAt(), job.endedAt(), now),
                    JobCells.waitingFor(job, options().hints()));
        }
        table.printTo(terminal());
    }
}
