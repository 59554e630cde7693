package dev.lockstep.cli.cluster;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.Table;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.cli.display.TransferBar;
import dev.lockstep.cli.jobs.JobFileArguments;
import dev.lockstep.client.internal.Operations;
import dev.lockstep.client.internal.ScheduleView;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.Plan;
import dev.lockstep.store.Jobs;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code lockstep schedule}. */
@Command(
        name = "schedule",
        description = "Run jobs by the cron expression in their files, or after other jobs.",
        synopsisSubcommandLabel = "COMMAND",
        abbreviateSynopsis = true,
        sortOptions = false,
        subcommands = {
            ScheduleCommand.Add.class,
            ScheduleCommand.ListAll.class,
            ScheduleRunCommands.Run.class,
            ScheduleRunCommands.Backfill.class,
            ScheduleCommand.Pause.class,
            ScheduleCommand.Resume.class,
            ScheduleCommand.Remove.class
        })
public final class ScheduleCommand {
    private static String describe(ScheduleView schedule) {
        if (schedule.problem() != null) {
            return Text.printable(schedule.name() + " cannot run: " + schedule.problem());
        }
        String next = schedule.after() == null
                ? " runs next at " + StatusText.time(schedule.nextRun())
                : " runs after each success of " + schedule.after();
        return Text.printable(schedule.name() + (schedule.paused() ? " is paused" : next));
    }

    private static String state(ScheduleView schedule) {
        if (schedule.problem() != null) {
            return "broken: " + schedule.problem();
        }
        return schedule.paused() ? "paused" : "active";
    }

    private static @Nullable String note(ScheduleView schedule) {
        List<String> parts = new ArrayList<>();
        ScheduleView.Skipping skipping = schedule.skipping();
        if (skipping != null) {
            parts.add("skipped " + Text.count(skipping.slots(), "slot") + ": " + skipping.reason());
        }
        if (schedule.backfillLeft() > 0) {
            parts.add("a backfill has " + Text.count(schedule.backfillLeft(), "run") + " left");
        }
        return parts.isEmpty() ? null : String.join("; ", parts);
    }

    @Command(name = "add", description = "Store a copy of a job file, replacing the schedule of its name.")
    static final class Add extends Subcommand {
        @Parameters(paramLabel = "FILE", description = "A job file with 'schedule', or - for standard input.")
        private String file;

        @Mixin
        private JobFileArguments arguments;

        @Override
        protected int execute() {
            Plan plan = arguments.plan(file);
            Submission submission = plan.submission();
            try (Connection connection = Connection.toLive(options())) {
                JobFileArguments.warn(terminal(), plan, connection);
                try (TransferBar bar = new TransferBar(terminal())) {
                    connection.operations(bar, bar::note).addSchedule(submission);
                }
                ScheduleView added =
                        connection.reads().schedule(submission.spec().name());
                report(added, () -> terminal().println(describe(added)));
                if (added.after() != null && !isKnown(added.after(), connection)) {
                    terminal()
                            .note(Text.printable(
                                    "lockstep: no stored job or schedule is named " + added.after() + " yet"));
                }
                return ExitCode.SUCCESS;
            }
        }

        private static boolean isKnown(String name, Connection cluster) {
            return cluster.reads().schedules().stream()
                            .anyMatch(schedule -> schedule.name().equals(name))
                    || new Jobs(cluster.tree()).find(name).isPresent();
        }
    }

    @Command(name = "list", description = "List schedules, with their next and last runs in this host's time zone.")
    static final class ListAll extends Subcommand {
        @Override
        protected int execute() {
            try (Connection connection = Connection.toInspect(options())) {
                List<ScheduleView> schedules = connection.reads().schedules();
                report(schedules, () -> print(schedules));
                return ExitCode.SUCCESS;
            }
        }

        private void print(List<ScheduleView> schedules) {
            Table table = new Table(
                    "NAME", "CRON", "TIMEZONE", "STATE", "NEXT RUN", "LAST RUN", "LAST JOB", "LAST STATE", "NOTE");
            for (ScheduleView schedule : schedules) {
                table.add(
                        schedule.name(),
                        schedule.after() == null ? schedule.cron() : "after " + schedule.after(),
                        schedule.timezone(),
                        state(schedule),
                        StatusText.time(schedule.nextRun()),
                        StatusText.time(schedule.lastRun()),
                        schedule.lastJob(),
                        schedule.lastState() == null ? null : StatusText.of(schedule.lastState()),
                        note(schedule));
            }
            table.printTo(terminal());
        }
    }

    abstract static class NamedScheduleCommand extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "The schedule, which has its job's name.")
        String name;

        final int change(BiConsumer<Operations, String> change) {
            try (Connection connection = Connection.toLive(options())) {
                change.accept(connection.operations(), name);
                ScheduleView changed = connection.reads().schedule(name);
                report(changed, () -> terminal().println(describe(changed)));
                return ExitCode.SUCCESS;
            }
        }
    }

    @Command(name = "pause", description = "Start no more runs of a schedule.")
    static final class Pause extends NamedScheduleCommand {
        @Override
        protected int execute() {
            return change(Operations::pauseSchedule);
        }
    }

    @Command(name = "resume", description = "Let a paused schedule go on from its next slot.")
    static final class Resume extends NamedScheduleCommand {
        @Override
        protected int execute() {
            return change(Operations::resumeSchedule);
        }
    }

    @Command(name = "remove", description = "Remove a schedule. The jobs that it started stay.")
    static final class Remove extends NamedScheduleCommand {
        @Override
        protected int execute() {
            try (Connection connection = Connection.toLive(options())) {
                connection.operations().removeSchedule(name);
                report(Map.of("removed", name), () -> terminal().println("removed " + Text.printable(name)));
                return ExitCode.SUCCESS;
            }
        }
    }
}
