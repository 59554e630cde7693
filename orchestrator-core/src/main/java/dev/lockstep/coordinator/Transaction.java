package dev.lockstep.coordinator;

import static java.util.Objects.requireNonNull;

import dev.lockstep.coordination.DoubleBarrier;
import dev.lockstep.job.Bytes;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.RunId;
import dev.lockstep.job.RunningTask;
import dev.lockstep.job.TaskResult;
import dev.lockstep.scheduler.Change;
import dev.lockstep.scheduler.ClusterState;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Desks;
import dev.lockstep.store.Inbox;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.LockTicket;
import dev.lockstep.store.Op;
import dev.lockstep.store.ResultWriter;
import dev.lockstep.store.Schedules;
import dev.lockstep.store.Trash;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns one decision's changes into ZooKeeper operations. A job that was saved many times is written once. */
final class Transaction {
    private final ResultWriter resultWriter;
    private final List<Op> operations = new ArrayList<>();
    private final Map<Long, JobRecord> jobs = new LinkedHashMap<>();
    private final Map<RunId, List<TaskResult>> results = new LinkedHashMap<>();

    Transaction(ResultWriter resultWriter) {
        this.resultWriter = resultWriter;
    }

    List<Op> of(List<Change> changes) {
        for (Change change : changes) {
            if (change instanceof Change.OfJob ofJob) {
                addOfJob(ofJob);
            } else if (change instanceof Change.OfWork ofWork) {
                addOfWork(ofWork);
            } else {
                addOther(change);
            }
        }
        results.forEach((run, added) -> operations.addAll(resultWriter.append(run, added)));
        jobs.forEach((number, job) -> operations.add(Op.update(Jobs.path(number), Codec.encode(job))));
        return operations;
    }

    private void addOfJob(Change.OfJob change) {
        if (change instanceof Change.SaveJob save) {
            jobs.put(save.job().number(), save.job());
        } else if (change instanceof Change.AddResults added) {
            added.results()
                    .forEach(result -> results.computeIfAbsent(added.phase().run(), run -> new ArrayList<>())
                            .add(compact(result)));
        } else if (change instanceof Change.OpenPhase open) {
            PhaseRun phase = open.phase();
            boolean reopened = phase.run().run() != phase.id().opening();
            operations.add(new DoubleBarrier(phase.id()).open());
            operations.add(
                    reopened ? Op.update(Jobs.path(phase.run()), Bytes.EMPTY) : Op.create(Jobs.path(phase.run())));
        } else if (change instanceof Change.ClosePhase close) {
            operations.add(new DoubleBarrier(close.phase().id()).close());
            operations.add(Op.update(Jobs.path(close.phase().run()), Codec.encode(close.phase())));
        } else if (change instanceof Change.DropRun drop) {
            operations.add(Op.update(Jobs.path(drop.run()), Bytes.EMPTY));
            operations.add(Trash.mark(Jobs.path(drop.run())));
        } else if (change instanceof Change.CreateJob create) {
            operations.add(Schedules.stillHolds(create.job().header().bundle()));
            operations.addAll(Jobs.create(create.job()));
        } else if (change instanceof Change.ReviveJob revive) {
            jobs.put(revive.job().number(), revive.job());
            operations.addAll(Jobs.changeBundle(revive.job().header(), revive.before()));
        } else if (change instanceof Change.DeleteJob delete) {
            jobs.remove(delete.job().number());
            operations.addAll(Jobs.delete(delete.job()));
        }
    }

    /** A success does not store its label, which can be worked out again from the job. */
    private static TaskResult compact(TaskResult result) {
        Outcome outcome = result.outcome();
        RunningTask task = outcome.task();
        if (outcome.failure() != null || task.label() == null) {
            return result;
        }
        RunningTask unlabelled = new RunningTask(task.index(), task.attempt(), null, task.startedAt(), task.progress());
        return new TaskResult(
                result.worker(),
                new Outcome(unlabelled, outcome.kind(), outcome.endedAt(), null, outcome.output(), outcome.warnings()),
                false);
    }

    private void addOfWork(Change.OfWork change) {
        if (change instanceof Change.MakeOffer make) {
            operations.add(Op.create(Desks.path(make.offer().id()), Codec.encode(make.offer())));
        } else if (change instanceof Change.WithdrawOffer withdraw) {
            operations.add(new Op.Delete(Desks.path(withdraw.offer()), withdraw.version()));
        } else if (change instanceof Change.TakeReport take) {
            operations.add(Op.delete(Desks.path(take.report())));
        } else if (change instanceof Change.Invite invite) {
            String path = Desks.invitation(
                    invite.registration(), invite.invitation().phase().id());
            Bytes data = Codec.encode(invite.invitation());
            operations.add(invite.replaces() ? Op.update(path, data) : Op.create(path, data));
        } else if (change instanceof Change.Uninvite uninvite) {
            operations.add(Op.delete(Desks.invitation(uninvite.registration(), uninvite.phase())));
        } else if (change instanceof Change.RequireMembers require) {
            operations.addAll(new DoubleBarrier(require.phase()).release(require.registrations()));
        } else if (change instanceof Change.RemoveDesk remove) {
            operations.add(Op.delete(Desks.path(remove.registration())));
        }
    }

    private void addOther(Change change) {
        if (change instanceof Change.AnswerRequest answer) {
            operations.addAll(Inbox.answer(answer.token(), answer.request()));
        } else if (change instanceof Change.QueueForLock queue) {
            operations.add(LockTicket.request(
                    queue.lock(), LockTicket.ownerFor(queue.phase()), queue.holder(), Op.Mode.PERSISTENT_SEQUENTIAL));
        } else if (change instanceof Change.ReleaseLock release) {
            ClusterState.Ticket ticket = release.ticket();
            operations.add(Op.delete(
                    new LockTicket(ticket.lock(), LockTicket.ownerFor(requireNonNull(ticket.phase())), ticket.number())
                            .path()));
        } else if (change instanceof Change.SaveSchedule save) {
            operations.add(Schedules.stillHolds(save.schedule().bundle()));
            operations.add(Schedules.write(save.schedule(), save.version()));
        } else if (change instanceof Change.SaveLedger save) {
            operations.add(Jobs.writeLedger(save.ledger(), save.version()));
        }
    }
}
