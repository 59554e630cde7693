package dev.lockstep.scheduler.maintenance;

import com.google.common.collect.Comparators;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.JobTable;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Deletes finished jobs, by age and to make room. */
public final class JobExpiry {
    /** Keeps the list of jobs far below the size of one reply. */
    private static final int MOST_JOBS = 20_000;
    /**
     * For this long after its end a job is not deleted to make room, so that whoever waited for it can read its output.
     */
    private static final Duration PROTECTED_FOR = Duration.ofMinutes(1);
    /** A clock that is wrong for less than this deletes nothing. */
    private static final Duration CLOCK_STEADY_FOR = Duration.ofHours(1);

    private final DecisionContext at;
    private final JobTable jobs;
    private final LongPredicate trusted;
    private final Set<Long> withRequests;

    public JobExpiry(DecisionContext at, LongPredicate trusted) {
        this.at = at;
        this.jobs = at.state().jobs();
        this.trusted = trusted;
        this.withRequests = at.state().requests().values().stream()
                .flatMap(Optional::stream)
                .map(Request::job)
                .collect(Collectors.toSet());
    }

    public Step next() {
        JobRecord oldest = deletable().findFirst().orElse(null);
        if (oldest == null) {
            return Step.NONE;
        }
        if (at.now() >= expiresAt(oldest)) {
            return delete(oldest, "it finished " + Text.duration(at.retention().age()) + " ago");
        }
        if (!isOverLimit()) {
            return Step.NONE;
        }
        boolean isProtected =
                at.now() < protectedUntil(oldest) && jobs.finished().size() <= MOST_JOBS;
        return (isProtected ? largestOfTooMany() : Optional.of(oldest))
                .map(job -> delete(job, "the store is full"))
                .orElse(Step.NONE);
    }

    /** When {@link #next} has something to delete, if nothing happens before. */
    public long dueAt() {
        return deletable()
                .findFirst()
                .map(oldest -> Math.min(expiresAt(oldest), isOverLimit() ? protectedUntil(oldest) : Long.MAX_VALUE))
                .orElse(Long.MAX_VALUE);
    }

    private Stream<JobRecord> deletable() {
        return jobs.finished().stream()
                .filter(job -> trusted.test(job.number()) && !withRequests.contains(job.number()));
    }

    /** The job that finished last is kept whatever its size. */
    private boolean isOverLimit() {
        int kept = jobs.finished().size();
        return kept > MOST_JOBS
                || (kept > 1 && at.state().storedBytes() > at.retention().budget());
    }

    /**
     * A job expires only if the coordinator's clock has been steady, or a submitter's clock has passed that time too.
     */
    private long expiresAt(JobRecord job) {
        Duration age = at.retention().age();
        // The clock of the coordinator that ended the job may have been behind.
        long expiry = Math.max(job.status().endedAt(), job.header().submittedAt()) + age.toMillis();
        return expiry <= jobs.lastSubmittedAt() && !job.isStandIn()
                ? expiry
                : Math.max(expiry, at.time().steadyAt(Comparators.min(age, CLOCK_STEADY_FOR)));
    }

    private static long protectedUntil(JobRecord job) {
        return job.status().endedAt() + PROTECTED_FOR.toMillis();
    }

    /**
     * Protected jobs may take half the budget, not counting the largest. Past that, the largest that is not the newest
     * goes.
     */
    private Optional<JobRecord> largestOfTooMany() {
        long largest = deletable().mapToLong(JobRecord::storedBytes).max().orElse(0);
        return jobs.storedBytes() - jobs.liveBytes() - largest <= at.retention().budget() / 2
                ? Optional.empty()
                : deletable()
                        .filter(job -> job.number() != jobs.finished().last().number())
                        .max(Comparator.comparingLong(JobRecord::storedBytes));
    }

    private Step delete(JobRecord job, String why) {
        return Step.of(new Change.Note(job.id(), "deleted: " + why), new Change.DeleteJob(job.header()))
                .plus(Keeping.onDeleted(job, at));
    }
}
