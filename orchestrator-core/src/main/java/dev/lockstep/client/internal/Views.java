package dev.lockstep.client.internal;

import com.google.common.collect.Iterables;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.PhaseState;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.cron.Cron;
import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Progress;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.value.ClassifiedError;
import dev.lockstep.value.ErrorKind;
import dev.lockstep.value.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Converts stored records to the status records that users see. */
final class Views {
    private static final TaskStatus.Progress NO_PROGRESS = new TaskStatus.Progress(null, null);

    private Views() {}

    static JobStatus status(StoredJob job, Function<PhaseRun, List<TaskStatus>> failures, long now) {
        Map<String, PhaseRun> runs = job.latestRuns();
        List<PhaseStatus> phases = new ArrayList<>();
        for (PhaseSpec phase : job.spec().phases()) {
            String loop = job.spec().loopAt(phases.size()).map(Loop::name).orElse(null);
            PhaseRun run = runs.get(phase.name());
            phases.add(
                    run == null
                            ? unopened(phase, loop, job.isPast(phases.size()))
                            : opened(job, run, loop, failures.apply(run), now));
        }
        JobRecord record = job.record();
        JobRecord.JobAbort abort = record.abort();
        return new JobStatus(
                record.id(),
                record.header().name(),
                job.spec().description(),
                JobState.valueOf(record.state().name()),
                record.status().waitingFor(),
                abort == null ? null : abort.failure(),
                Instant.ofEpochMilli(record.header().submittedAt()),
                time(record.status().startedAt()),
                time(record.status().endedAt()),
                phases);
    }

    /** A job of which only the record can be read. It has no phases, and its reason names the problem. */
    static JobStatus unreadableStatus(JobRecord record, String problem) {
        JobRecord.JobAbort abort = record.abort();
        return new JobStatus(
                record.id(),
                record.header().name(),
                null,
                JobState.valueOf(record.state().name()),
                record.status().waitingFor(),
                record.isStandIn() || abort == null || abort.failure() == null
                        ? problem
                        : abort.failure() + "; " + problem,
                Instant.ofEpochMilli(record.header().submittedAt()),
                time(record.status().startedAt()),
                time(record.status().endedAt()),
                List.of());
    }

    static JobSummary unreadableSummary(JobRecord record, String problem) {
        JobStatus job = unreadableStatus(record, problem);
        return new JobSummary(
                job.id(),
                job.name(),
                job.state(),
                job.waitingFor(),
                null,
                0,
                0,
                0,
                0,
                0,
                0,
                null,
                job.submittedAt(),
                job.startedAt(),
                job.endedAt(),
                problem);
    }

    /** An exception as a phrase for users. */
    static String describe(RuntimeException failure) {
        return ClassifiedError.of(failure).kind() == ErrorKind.DATA_DELETED
                ? "part of it is missing"
                : Text.abbreviate(Objects.requireNonNullElse(failure.getMessage(), failure.toString()), 200);
    }

    /** Of the job's runs, this needs only the open one or the one that failed. */
    static JobSummary summary(StoredJob job, long now) {
        JobRecord record = job.record();
        int phases = job.spec().phases().size();
        PhaseRun run = Iterables.getLast(job.runs(), null);
        PhaseStatus phase = run == null ? null : opened(job, run, null, List.of(), now);
        JobState state = JobState.valueOf(record.state().name());
        int position = run != null ? job.spec().positionOf(run.phase()) : positionWithoutRun(record, phases);
        return new JobSummary(
                record.id(),
                record.header().name(),
                state,
                record.status().waitingFor(),
                position < phases ? job.spec().phases().get(position).name() : null,
                position,
                phases,
                phase == null ? 0 : phase.total(),
                phase == null ? 0 : phase.succeeded(),
                phase == null ? 0 : phase.failed(),
                (position + (phase == null ? 0 : phase.fraction())) / phases,
                phase == null ? null : phase.etaSeconds(),
                Instant.ofEpochMilli(record.header().submittedAt()),
                time(record.status().startedAt()),
                time(record.status().endedAt()),
                null);
    }

    private static int positionWithoutRun(JobRecord record, int phases) {
        if (record.abort() != null) {
            return Math.min(phases, record.abort().position());
        }
        return record.state().finished()
                ? phases
                : Math.min(phases, record.cursor().position());
    }

    private static PhaseStatus unopened(PhaseSpec phase, @Nullable String loop, boolean past) {
        int total = phase.knownTasks().orElse(0);
        return new PhaseStatus(
                phase.name(),
                past ? PhaseState.SKIPPED : PhaseState.PENDING,
                loop,
                0,
                phase.knownTasks().isPresent(),
                total,
                past ? 0 : total,
                0,
                0,
                0,
                past ? total : 0,
                0,
                null,
                null,
                null,
                List.of(),
                List.of(),
                List.of());
    }

    private static PhaseStatus opened(
            StoredJob job, PhaseRun run, @Nullable String loop, List<TaskStatus> failures, long now) {
        List<Member> members = job.membersIn(run);
        PhaseEstimate estimate = new PhaseEstimate(
                run,
                members.stream().flatMap(member -> member.running().stream()).toList(),
                now);
        // The members were read after the counts, and may be ahead of them.
        int running = Math.min(estimate.running().size(), run.unsettled());
        boolean ended = run.stage().ended();
        return new PhaseStatus(
                run.phase(),
                stateOf(run),
                loop,
                run.round(),
                run.total() > 0 || ended,
                run.total(),
                ended ? 0 : run.unsettled() - running,
                running,
                run.counts().succeeded(),
                run.counts().failed(),
                run.counts().stopped() + (ended ? run.unsettled() : 0),
                estimate.fraction(),
                job.record().state() == StoredJobState.RUNNING ? estimate.etaSeconds() : null,
                time(run.times().openedAt()),
                time(run.times().endedAt()),
                members.stream()
                        .map(member -> new PhaseStatus.Member(
                                member.worker(),
                                Instant.ofEpochMilli(member.enteredAt()),
                                member.running().size()))
                        .toList(),
                runningIn(run, members),
                failures,
                job.warningsOf(run.phase()));
    }

    static PhaseState stateOf(PhaseRun run) {
        return run.stage().ended() ? PhaseState.valueOf(run.stage().name()) : PhaseState.RUNNING;
    }

    /** The tasks that the members are running, by index. */
    static List<TaskStatus> runningIn(PhaseRun run, List<Member> members) {
        List<TaskStatus> running = new ArrayList<>();
        for (Member member : members) {
            for (RunningTask task : member.running()) {
                running.add(new TaskStatus(
                        run.phase(),
                        run.round(),
                        task.index(),
                        task.label(),
                        TaskState.RUNNING,
                        member.worker(),
                        task.attempt(),
                        null,
                        time(task.startedAt()),
                        null,
                        progress(task),
                        null,
                        null));
            }
        }
        running.sort(Comparator.comparingInt(TaskStatus::index));
        return running;
    }

    static TaskStatus ended(PhaseRun run, TaskResult result, TaskState state) {
        Outcome outcome = result.outcome();
        Outcome.Failure failure = outcome.failure();
        return new TaskStatus(
                run.phase(),
                run.round(),
                outcome.index(),
                outcome.task().label(),
                state,
                result.worker(),
                outcome.task().attempt(),
                failure == null ? Integer.valueOf(0) : failure.exitCode(),
                time(outcome.task().startedAt()),
                time(outcome.endedAt()),
                progress(outcome.task()),
                failure == null ? null : failure.reason(),
                failure == null ? null : failure.lastLines(),
                outcome.warnings());
    }

    /** An attempt with the state in which it ended, even if its task was retried afterwards. */
    static TaskStatus attempt(PhaseRun run, TaskResult result) {
        Outcome.Kind kind = result.outcome().kind();
        return ended(run, result, kind == Outcome.Kind.STOPPED ? TaskState.CANCELLED : TaskState.valueOf(kind.name()));
    }

    static TaskStatus neverStarted(String phase, int round, int index, boolean past) {
        TaskState state = past ? TaskState.SKIPPED : TaskState.PENDING;
        return new TaskStatus(phase, round, index, null, state, null, 0, null, null, null, NO_PROGRESS, null, null);
    }

    static TaskStatus withItem(TaskStatus task, @Nullable String item) {
        return new TaskStatus(
                task.phase(),
                task.round(),
                task.index(),
                item == null ? task.item() : item,
                task.state(),
                task.worker(),
                task.attempt(),
                task.exitCode(),
                task.startedAt(),
                task.endedAt(),
                task.progress(),
                task.reason(),
                task.lastLines(),
                task.warnings());
    }

    static ScheduleView schedule(ScheduleRecord schedule, long now) {
        ScheduleSpec spec = schedule.spec();
        Instant after = Instant.ofEpochMilli(Math.max(now, schedule.handledUntil()));
        Instant next = null;
        String problem = null;
        try {
            next = Cron.of(spec).next(after).orElse(null);
        } catch (RuntimeException e) {
            problem = "its cron line or time zone cannot be used here: " + describe(e);
        }
        return new ScheduleView(
                schedule.name(),
                spec.cron(),
                spec.timezone(),
                spec.overlap().name().toLowerCase(Locale.ROOT),
                spec.catchUp().name().toLowerCase(Locale.ROOT),
                schedule.paused(),
                schedule.paused() ? null : next,
                schedule.lastSlot() == null ? null : Instant.parse(schedule.lastSlot()),
                schedule.lastJob(),
                problem);
    }

    private static TaskStatus.Progress progress(RunningTask task) {
        Progress progress = task.progress();
        return progress == null ? NO_PROGRESS : new TaskStatus.Progress(progress.fraction(), progress.message());
    }

    private static @Nullable Instant time(long millis) {
        return millis == 0 ? null : Instant.ofEpochMilli(millis);
    }
}
