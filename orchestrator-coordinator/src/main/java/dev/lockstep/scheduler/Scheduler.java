package dev.lockstep.scheduler;

import com.google.common.primitives.Longs;
import dev.lockstep.job.state.Archive;
import dev.lockstep.scheduler.flow.CronScheduler;
import dev.lockstep.scheduler.flow.JobFaults;
import dev.lockstep.scheduler.maintenance.StoreBudget;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.DecisionTime;
import dev.lockstep.scheduler.state.GraceTimers;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.scheduler.state.Step;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Decides what to change next. The rules in this package read the state and return a {@link Step}; only {@link
 * Turns} applies one. The object lasts for a coordinator's term, and knows only which jobs have caused faults, how long workers have been absent, and which stage goes first.
 */
public final class Scheduler {
    /** If the clock goes back by more than this, the phases' timers are worked out again. */
    private static final Duration SET_BACK = Duration.ofMinutes(1);

    private static final List<Consumer<Turns>> STAGES = List.of(
            Turns::answerRequests,
            Turns::advanceJobs,
            Turns::offerTasks,
            Turns::announce,
            Turns::removeLeftovers,
            Turns::deleteOldJobs);

    private final Archive archive;
    private final Retention retention;
    private final FaultHandler faultHandler;
    private final JobFaults faults = new JobFaults();
    private final GraceTimers graces = new GraceTimers();
    private int firstStage;
    private long lastDecidedAt;

    /** Told of an exception in a decision about one job. */
    public interface FaultHandler {
        /** Returns the cause in words, or throws the exception on if it is not the job's, as with a lost connection. */
        String causeOf(long job, RuntimeException exception);
    }

    /**
     * What was decided.
     *
     * @param changes small enough for one transaction
     * @param wakeAt when to decide again even if nothing happens
     */
    public record Decision(List<Change> changes, long wakeAt) {}

    public Scheduler(Archive archive, Retention retention, FaultHandler faultHandler) {
        this.archive = archive;
        this.retention = retention;
        this.faultHandler = faultHandler;
    }

    /** The changes are applied to {@code state} as they are made, so it must be discarded unless they commit. */
    public Decision decide(ClusterState state, DecisionTime time) {
        long now = time.millis();
        if (now < lastDecidedAt - SET_BACK.toMillis()) {
            state.revisit(phase -> true);
        }
        lastDecidedAt = now;
        long graceDueAt = graces.update(state, time);
        state.settleAgenda();
        state.agenda().fireTimers(now);
        faults.update(state);

        ChangeBatch batch = new ChangeBatch(state);
        Turns turns = new Turns(
                new DecisionContext(state, archive, retention, time, graces, batch::resultsOf),
                batch,
                faults,
                faultHandler);
        boolean whole = firstStage == 0;
        int stage = firstStage;
        firstStage = 0;
        for (; stage < STAGES.size() && !batch.isFull(); stage++) {
            int before = batch.changes().size();
            STAGES.get(stage).accept(turns);
            if (batch.isFull()) {
                // The next decision goes on from here, so that a stage which is never done cannot starve the others.
                firstStage = (batch.changes().size() > before ? stage + 1 : stage) % STAGES.size();
            }
        }
        long wakeAt = whole && !batch.isFull()
                ? Longs.min(turns.dueAt(), state.agenda().dueAt(now), graceDueAt)
                : now;
        return new Decision(batch.changes(), wakeAt);
    }

    /**
     * The changes that write the ledger: scheduled jobs and corrections. Every submit writes it too, so these often
     * lose. They get a transaction of their own, and are not applied to {@code state} here, so that losing costs
     * nothing.
     */
    public Decision decideLedger(ClusterState state, DecisionTime time) {
        DecisionContext at = new DecisionContext(state, archive, retention, time, graces, run -> List.of());
        Step step = CronScheduler.next(at).or(() -> StoreBudget.correctLedger(at));
        return new Decision(step.changes(), step.isNone() ? CronScheduler.dueAt(at) : time.millis());
    }

    /** The last decision is stored, so the exceptions in it were not due to reading something out of date. */
    public void onCommitted() {
        faults.confirm();
    }

    /**
     * The state is loaded anew. A decision that was not stored may have gone by an offer that its worker had changed, and
     * so have reached a state that cannot be. Its exceptions are no job's fault unless they happen again.
     */
    public void onDiscarded() {
        faults.rollBack();
    }

    /** Records as a job's fault that its changes could not be committed. The state must be loaded anew. */
    public void blame(long job, String cause) {
        faults.rollBack();
        faults.raise(job, cause);
        faults.confirm();
    }
}
