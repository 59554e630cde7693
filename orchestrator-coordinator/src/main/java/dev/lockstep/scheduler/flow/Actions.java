package dev.lockstep.scheduler.flow;

import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.Audit;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Notes in a job's record, and in the log, who has asked what of it. */
final class Actions implements Request.Visitor<Optional<Audit.Action>> {
    private final @Nullable String by;
    private final long now;

    private Actions(@Nullable String by, long now) {
        this.by = by;
        this.now = now;
    }

    /** The step that carries out a request, with the action in every record of the job that it stores. */
    static Step recorded(Step step, Request request, @Nullable String by, JobRecord job, long now) {
        Audit.Action action = request.accept(new Actions(by, now)).orElse(null);
        if (action == null) {
            return step;
        }
        UnaryOperator<JobRecord> noted =
                record -> record.withAudit(record.auditOrNone().plus(action));
        List<Change> changes = new ArrayList<>();
        if (by != null) {
            changes.add(new Change.Note(
                    job.id(),
                    action.action() + (action.detail() == null ? "" : " " + action.detail()) + ", asked by " + by));
        }
        boolean stored = request instanceof Request.Delete;
        for (Change change : step.changes()) {
            if (change instanceof Change.SaveJob saved) {
                changes.add(new Change.SaveJob(noted.apply(saved.job())));
            } else if (change instanceof Change.ReviveJob revived) {
                changes.add(new Change.ReviveJob(noted.apply(revived.job()), revived.before(), revived.ended()));
            } else {
                changes.add(change);
            }
            stored |= change instanceof Change.SaveJob || change instanceof Change.ReviveJob;
        }
        return stored
                ? Step.of(changes)
                : Step.of(new Change.SaveJob(noted.apply(job))).plus(Step.of(changes));
    }

    private Optional<Audit.Action> action(String name, @Nullable String detail) {
        return Optional.of(new Audit.Action(now, by, name, detail));
    }

    private static String tasks(String phase, IndexSet tasks) {
        return phase + " "
                + Text.some(tasks.stream().mapToObj(Integer::toString).toList());
    }

    @Override
    public Optional<Audit.Action> on(Request.Cancel request) {
        return action("cancel", null);
    }

    @Override
    public Optional<Audit.Action> on(Request.Abandon request) {
        return Optional.empty();
    }

    @Override
    public Optional<Audit.Action> on(Request.Pause request) {
        return action("pause", null);
    }

    @Override
    public Optional<Audit.Action> on(Request.Resume request) {
        return action("resume", null);
    }

    @Override
    public Optional<Audit.Action> on(Request.Delete request) {
        return action("delete", null);
    }

    @Override
    public Optional<Audit.Action> on(Request.Retry request) {
        return action("retry", request.corrected() == null ? null : "with a corrected file");
    }

    @Override
    public Optional<Audit.Action> on(Request.Revoke request) {
        return Optional.empty();
    }

    @Override
    public Optional<Audit.Action> on(Request.CancelTasks request) {
        return action("task cancel", tasks(request.phase(), request.tasks()));
    }

    @Override
    public Optional<Audit.Action> on(Request.RestartTasks request) {
        return action("task restart", tasks(request.phase(), request.tasks()));
    }

    @Override
    public Optional<Audit.Action> on(Request.Adjust request) {
        return action(
                "set",
                (request.phase() == null ? "" : request.phase() + " ")
                        + request.settings().describe());
    }
}
