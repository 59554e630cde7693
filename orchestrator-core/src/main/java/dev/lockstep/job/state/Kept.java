package dev.lockstep.job.state;

import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.MailboxOwner;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A record that outlasts the jobs or the worker that it is about. Only the coordinator writes one, and each kind is bounded. */
public sealed interface Kept {
    /** For how long a job's row, and the outcomes of a name that no job has had since, are kept. */
    Duration JOBS_KEPT_FOR = Duration.ofDays(90);

    Duration WORKERS_KEPT_FOR = Duration.ofDays(1);

    Key key();

    /** The kinds. */
    enum Kind {
        HISTORY,
        OUTCOMES,
        DEPARTURE
    }

    /** Names a record. */
    record Key(Kind kind, String name) {}

    /**
     * A job that has ended. It is stored when the job is deleted.
     *
     * @param slot as in {@link JobHeader.Slot#time}
     * @param totals null if a coordinator of format 1 ended the job, or it was set aside
     */
    record HistoryRow(
            long number,
            String id,
            String name,
            StoredJobState state,
            long submittedAt,
            long startedAt,
            long endedAt,
            @Nullable String submittedBy,
            @Nullable String slot,
            @Nullable String reason,
            @Nullable JobTotals totals,
            boolean retried)
            implements Kept {
        /** About what a row takes in the store. */
        public static final int BYTES = 500;

        private static final int REASON_CHARACTERS = 120;

        public static HistoryRow of(JobRecord job) {
            JobHeader header = job.header();
            String reason = job.abort() == null ? null : job.abort().failure();
            return new HistoryRow(
                    header.number(),
                    header.id(),
                    header.name(),
                    job.state(),
                    header.submittedAt(),
                    job.firstStartedAt(),
                    job.status().endedAt(),
                    job.auditOrNone().submittedBy(),
                    header.slot() == null ? null : header.slot().time(),
                    reason == null ? null : Text.abbreviate(reason, REASON_CHARACTERS),
                    job.totals(),
                    job.auditOrNone().firstStartedAt() != 0);
        }

        /** The names sort by time, so the coordinator need not read the rows. */
        @Override
        public Key key() {
            return new Key(Kind.HISTORY, String.format(Locale.ROOT, "%014d-%d", Math.max(0, endedAt), number));
        }

        public static long endedAt(String name) {
            return Long.parseLong(name.substring(0, name.indexOf('-')));
        }
    }

    /**
     * How the jobs of one name have ended. A job that is retried counts each time.
     *
     * @param lastSuccessAt zero if none has succeeded
     * @param lastSuccessFor the latest slot of a success, or for a job without one its time of submission
     * @param lastMillis how long the last to end took, since its start or its retry
     */
    record NameOutcomes(
            String name,
            long succeeded,
            long failed,
            long cancelled,
            long lastSuccessAt,
            long lastSuccessFor,
            long lastEndedAt,
            long lastMillis)
            implements Kept {
        public static NameOutcomes none(String name) {
            return new NameOutcomes(name, 0, 0, 0, 0, 0, 0, 0);
        }

        public NameOutcomes plus(JobRecord ended) {
            JobRecord.Status status = ended.status();
            boolean success = status.state() == StoredJobState.SUCCEEDED;
            return new NameOutcomes(
                    name,
                    succeeded + (success ? 1 : 0),
                    failed + (status.state() == StoredJobState.FAILED ? 1 : 0),
                    cancelled + (status.state() == StoredJobState.CANCELLED ? 1 : 0),
                    success ? status.endedAt() : lastSuccessAt,
                    success ? Math.max(lastSuccessFor, slotOf(ended.header())) : lastSuccessFor,
                    status.endedAt(),
                    status.endedAt() - status.startedAt());
        }

        private static long slotOf(JobHeader job) {
            return job.slot() == null
                    ? job.submittedAt()
                    : OffsetDateTime.parse(job.slot().time()).toInstant().toEpochMilli();
        }

        @Override
        public Key key() {
            return new Key(Kind.OUTCOMES, name);
        }
    }

    /** The last time that a worker of a name went. */
    record Departure(MailboxOwner worker, long at) implements Kept {
        @Override
        public Key key() {
            return new Key(Kind.DEPARTURE, worker.name());
        }
    }
}
