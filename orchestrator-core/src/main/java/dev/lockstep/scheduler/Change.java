package dev.lockstep.scheduler;

import dev.lockstep.job.Gang;
import dev.lockstep.job.Invitation;
import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.Ledger;
import dev.lockstep.job.Limits;
import dev.lockstep.job.Offer;
import dev.lockstep.job.OfferId;
import dev.lockstep.job.PhaseId;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.Report;
import dev.lockstep.job.Request;
import dev.lockstep.job.RunId;
import dev.lockstep.job.ScheduleRecord;
import dev.lockstep.job.TaskResult;
import dev.lockstep.job.Versioned;
import java.util.List;

/** One effect of a decision: on the state in memory now, and on the store when it is committed. */
public sealed interface Change {
    default void applyTo(ClusterState state) {}

    /** Roughly how many bytes it adds to a transaction. */
    default int weight() {
        return 200;
    }

    /** Changes to jobs and their phases. */
    sealed interface OfJob extends Change {}

    /** Changes to what passes between the coordinator and workers. */
    sealed interface OfWork extends Change {}

    /** A line for the coordinator's log. */
    record Note(String subject, String text) implements Change {}

    /** Stores a job that a schedule started. */
    record CreateJob(JobRecord job, JobSpec spec) implements OfJob {
        @Override
        public void applyTo(ClusterState state) {
            state.putLiveJob(job, spec, List.of());
        }
    }

    /** Makes a finished job live again, perhaps with a corrected file. */
    record ReviveJob(JobRecord job, JobHeader.Bundle before, JobSpec spec, List<PhaseRun> ended) implements OfJob {
        @Override
        public void applyTo(ClusterState state) {
            state.putLiveJob(job, spec, ended);
        }
    }

    /** Replaces a live job's record. */
    record SaveJob(JobRecord job) implements OfJob {
        @Override
        public void applyTo(ClusterState state) {
            state.updateJob(job);
        }
    }

    /** Removes a finished job and all that it stored. */
    record DeleteJob(JobHeader job) implements OfJob {
        @Override
        public void applyTo(ClusterState state) {
            state.removeFinishedJob(job.number());
        }

        @Override
        public int weight() {
            return 2 * Limits.KIB;
        }
    }

    /** Opens a phase's barrier, and its results or, for a retry, those it had. */
    record OpenPhase(PhaseRun phase) implements OfJob {
        @Override
        public void applyTo(ClusterState state) {
            state.liveJob(phase.id().job()).forget(phase.run());
        }
    }

    /** Closes a phase's barrier, which fails while anyone is inside, and keeps its final state. */
    record ClosePhase(PhaseRun phase) implements OfJob {
        @Override
        public void applyTo(ClusterState state) {
            state.liveJob(phase.id().job()).remember(phase);
        }

        @Override
        public int weight() {
            return 2 * Limits.KIB;
        }
    }

    /** Throws away an ended phase's results. */
    record DropRun(RunId run) implements OfJob {
        @Override
        public void applyTo(ClusterState state) {
            state.liveJob(run.job()).forget(run);
        }
    }

    /** Appends to a phase's results. {@code phase} is its state with them counted. */
    record AddResults(PhaseRun phase, List<TaskResult> results) implements OfJob {
        @Override
        public int weight() {
            return results.stream()
                    .mapToInt(result -> result.outcome().weight())
                    .sum();
        }
    }

    /** Fails the transaction unless these registrations are inside the barrier. */
    record RequireMembers(PhaseId phase, List<String> registrations) implements OfWork {
        @Override
        public int weight() {
            return 100 * registrations.size();
        }
    }

    /** Writes an invitation, which is new unless it replaces one. */
    record Invite(String registration, Invitation invitation, boolean replaces) implements OfWork {
        @Override
        public void applyTo(ClusterState state) {
            state.traffic(invitation.phase().id()).putInvitation(registration, invitation);
        }

        @Override
        public int weight() {
            Gang gang = invitation.gang();
            return Limits.KIB
                    + (gang == null || gang.start() == null
                            ? 0
                            : 20 * gang.start().peers().size());
        }
    }

    /** Deletes an invitation. */
    record Uninvite(String registration, PhaseId phase) implements OfWork {
        @Override
        public void applyTo(ClusterState state) {
            state.traffic(phase).removeInvitation(registration);
        }
    }

    /** Addresses tasks to a worker. */
    record MakeOffer(Offer offer) implements OfWork {
        @Override
        public void applyTo(ClusterState state) {
            state.traffic(offer.id().phase()).putOffer(new Versioned<>(offer, 0));
        }

        @Override
        public int weight() {
            return 400 + 16 * offer.tasks().ranges();
        }
    }

    /** Deletes an offer at the version that was read, so a claim or an outcome stored since then is not overrun. */
    record WithdrawOffer(OfferId offer, int version) implements OfWork {
        @Override
        public void applyTo(ClusterState state) {
            state.traffic(offer.phase()).removeOffer(offer);
        }
    }

    /** Deletes a report that has been folded. */
    record TakeReport(Report report) implements OfWork {
        @Override
        public void applyTo(ClusterState state) {
            state.traffic(report.offer().phase()).removeReport(report);
        }
    }

    /** Deletes the empty desk of a registration that has ended. */
    record RemoveDesk(String registration) implements OfWork {
        @Override
        public void applyTo(ClusterState state) {
            state.roll().removeDesk(registration);
        }
    }

    /** Deletes a request from the inbox. */
    record AnswerRequest(String token, Request request) implements Change {
        @Override
        public void applyTo(ClusterState state) {
            state.removeRequest(token);
        }
    }

    /** Takes a place in a lock's queue. Its number is learned from the store. */
    record QueueForLock(String lock, PhaseId phase, String holder) implements Change {}

    /** Gives up a place in a lock's queue. */
    record ReleaseLock(ClusterState.Ticket ticket) implements Change {
        @Override
        public void applyTo(ClusterState state) {
            state.removeTicket(ticket);
        }
    }

    /** Replaces a schedule, unless a user has changed it since it was read at this version. */
    record SaveSchedule(ScheduleRecord schedule, int version) implements Change {
        @Override
        public void applyTo(ClusterState state) {
            state.putSchedule(new Versioned<>(schedule, version + 1));
        }

        @Override
        public int weight() {
            return 4 * Limits.KIB;
        }
    }

    /** Replaces the ledger, unless a job was submitted since it was read at this version. */
    record SaveLedger(Ledger ledger, int version) implements Change {
        @Override
        public void applyTo(ClusterState state) {
            state.setLedger(new Versioned<>(ledger, version + 1));
        }
    }
}
