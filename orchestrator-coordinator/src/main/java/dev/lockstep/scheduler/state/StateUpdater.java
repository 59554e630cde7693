package dev.lockstep.scheduler.state;

import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.value.Versioned;
import java.util.List;

/** What each change does to the state in memory. The coordinator's {@code TransactionBuilder} does it to the store. */
final class StateUpdater implements Change.Handler {
    private final ClusterState state;

    StateUpdater(ClusterState state) {
        this.state = state;
    }

    @Override
    public void on(Change.Note change) {}

    @Override
    public void on(Change.CreateJob change) {
        state.onLiveJob(change.job(), null, List.of());
    }

    @Override
    public void on(Change.SaveJob change) {
        JobRecord record = change.job();
        if (record.state().finished()) {
            finish(record);
        } else {
            state.jobs().change(record.number(), job -> job.update(record));
        }
    }

    @Override
    public void on(Change.ReviveJob change) {
        state.onLiveJob(change.job(), null, change.ended());
    }

    @Override
    public void on(Change.DeleteJob change) {
        state.jobs().remove(change.job().number());
    }

    @Override
    public void on(Change.StartPhase change) {
        PhaseRun run = change.run();
        state.jobs().change(run.id().job(), job -> {
            job.ended().remove(run.runId());
            job.setOpenPhase(new OpenPhase(job, run, change.rules(), state.inFlight(run.id())));
        });
    }

    @Override
    public void on(Change.SavePhase change) {
        state.jobs().change(change.run().id().job(), job -> {
            job.openPhase().orElseThrow().update(change.run());
            job.update(job.record());
        });
    }

    @Override
    public void on(Change.EndPhase change) {
        state.jobs().change(change.run().id().job(), job -> {
            job.ended().add(change.run());
            job.setOpenPhase(null);
        });
    }

    @Override
    public void on(Change.RemoveBarrier change) {
        state.agenda().setMayHaveLeftovers(true);
    }

    @Override
    public void on(Change.DropRun change) {
        state.jobs().live(change.run().job()).ifPresent(job -> job.ended().remove(change.run()));
    }

    @Override
    public void on(Change.AddResults change) {}

    @Override
    public void on(Change.RequireMembers change) {}

    @Override
    public void on(Change.Invite change) {
        state.inFlight(change.invitation().phase().id()).putInvitation(change.registration(), change.invitation());
    }

    @Override
    public void on(Change.Uninvite change) {
        state.inFlight(change.phase()).removeInvitation(change.registration());
    }

    @Override
    public void on(Change.MakeOffer change) {
        state.inFlight(change.offer().id().phase()).putOffer(new Versioned<>(change.offer(), 0));
    }

    @Override
    public void on(Change.WithdrawOffer change) {
        state.inFlight(change.offer().phase()).removeOffer(change.offer());
        state.agenda().setMayHaveLeftovers(true);
    }

    @Override
    public void on(Change.TakeReport change) {
        state.inFlight(change.report().offer().phase()).removeReport(change.report());
    }

    @Override
    public void on(Change.RemoveMailbox change) {
        state.workers().removeMailbox(change.registration());
    }

    @Override
    public void on(Change.RemoveDamaged change) {
        state.damagedJobs().remove(state.damagedNodes().remove(change.path()));
    }

    @Override
    public void on(Change.AnswerRequest change) {
        state.requests().remove(change.token());
    }

    @Override
    public void on(Change.QueueForLock change) {}

    @Override
    public void on(Change.ReleaseLock change) {
        state.locks().remove(change.ticket());
        state.revisitOwnersOf(state.locks().of(change.ticket().lock()));
    }

    @Override
    public void on(Change.SaveSchedule change) {
        state.onSchedule(new Versioned<>(change.schedule(), change.version() + 1));
    }

    @Override
    public void on(Change.SaveLedger change) {
        state.onLedger(new Versioned<>(change.ledger(), change.version() + 1));
    }

    private void finish(JobRecord record) {
        state.jobs().putFinished(record);
        state.agenda().setTimer(record.number(), Long.MAX_VALUE);
        state.agenda().setMayHaveLeftovers(true);
        state.damagedJobs().remove(record.number());
        Long queuedBehind = state.jobs().runsOf(record.header().name()).higher(record.number());
        if (queuedBehind != null) {
            state.agenda().toAdvance().add(queuedBehind);
        }
    }
}
