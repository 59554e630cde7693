package dev.lockstep.job.state;

import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.value.Since;
import dev.lockstep.value.StoredAs;
import dev.lockstep.value.Withers;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A job's stored state. Its size does not grow with its tasks, phases or rounds: a phase that ends moves to a node of
 * its own.
 *
 * @param current the open phase, if there is one and the job is not a graph
 * @param resultBytes roughly what the results of its phases other than {@code current} take in the store
 * @param graph set from its start if the job is a graph. Its open phases are then in nodes of their own too, and of
 *     the cursor only the openings and attempts count.
 * @param totals set at its end, and before that whenever a phase of a sequence ends with failed tasks
 */
@Withers
public record JobRecord(
        JobHeader header,
        Status status,
        Cursor cursor,
        @Nullable PhaseRun current,
        @StoredAs("setback") @Nullable JobAbort abort,
        long resultBytes,
        @Since(2) @Nullable GraphRecord graph,
        @Since(2) @Nullable Audit audit,
        @Since(2) @Nullable Overrides overrides,
        @Since(2) @Nullable JobTotals totals)
        implements JobRecordBuilder.With {

    /**
     * The job's state and times.
     *
     * @param startedAt when a coordinator took it up, from which its timeout counts; zero before
     * @param endedAt zero until it has finished
     * @param waitingFor why it is not moving, in a sentence
     */
    @Withers
    public record Status(
            StoredJobState state,
            long startedAt,
            long endedAt,
            @Nullable String waitingFor) implements JobRecordStatusBuilder.With {}

    /**
     * The phase that is open, or opens next.
     *
     * @param position its place in the job's phases
     * @param approved whether it has had its {@code pause_before}
     * @param openings how many phases have been opened so far
     * @param firstAttempts by phase, where attempts start after a user's retry discarded earlier ones
     * @param attemptFloor the same for the phases that {@code firstAttempts} has no room for
     */
    @Withers
    public record Cursor(
            int position,
            int round,
            boolean approved,
            int openings,
            Map<String, Integer> firstAttempts,
            @Since(2) @Nullable AttemptFloor attemptFloor)
            implements JobRecordCursorBuilder.With {
        private static final int FIRST_ATTEMPTS_KEPT = 100;

        /** The attempt that the tasks of a phase start with. */
        public int firstAttemptOf(String phase, int itsPosition) {
            int floor = attemptFloor == null || itsPosition > attemptFloor.lastPosition() ? 1 : attemptFloor.attempt();
            return Math.max(floor, firstAttempts.getOrDefault(phase, 1));
        }

        /** Notes that a phase has used the attempts up to {@code top}, so that no number is given out twice. */
        public Cursor afterAttempts(String phase, int itsPosition, int top) {
            if (top == 0) {
                return this;
            }
            if (firstAttempts.size() < FIRST_ATTEMPTS_KEPT || firstAttempts.containsKey(phase)) {
                Map<String, Integer> raised = new TreeMap<>(firstAttempts);
                raised.merge(phase, top + 1, Math::max);
                return withFirstAttempts(raised);
            }
            AttemptFloor before = attemptFloor == null ? new AttemptFloor(1, 0) : attemptFloor;
            return withAttemptFloor(new AttemptFloor(
                    Math.max(before.attempt(), top + 1), Math.max(before.lastPosition(), itsPosition)));
        }

        public Cursor at(int position, int round) {
            return withPosition(position).withRound(round).withApproved(false);
        }

        public Cursor approve() {
            return withApproved(true);
        }

        public Cursor opened() {
            return withOpenings(openings + 1);
        }
    }

    /** No phase up to a position starts below this attempt. */
    public record AttemptFloor(int attempt, int lastPosition) {}

    /**
     * Why a job cannot succeed any more. Unless it is a graph, the position and round are where a retry goes on.
     *
     * @param failure why it failed, or null if it was only cancelled
     * @param cancels after one, only {@code when: always} phases run; after two, nothing does
     */
    public record JobAbort(@Nullable String failure, int cancels, int position, int round) {
        public static JobAbort failure(String reason, Cursor at) {
            return new JobAbort(reason, 0, at.position(), at.round());
        }

        public JobAbort at(Cursor cursor) {
            return new JobAbort(failure, cancels, cursor.position(), cursor.round());
        }

        public JobAbort withoutCancels() {
            return new JobAbort(failure, 0, position, round);
        }

        public StoredJobState endState() {
            return failure == null ? StoredJobState.CANCELLED : StoredJobState.FAILED;
        }
    }

    public static JobRecord submitted(JobHeader header) {
        return new JobRecord(
                header,
                new Status(StoredJobState.PENDING, 0, 0, null),
                new Cursor(0, 0, false, 0, Map.of(), null),
                null,
                null,
                0,
                null,
                null,
                null,
                null);
    }

    public static JobRecord submitted(JobHeader header, String by) {
        return submitted(header).withAudit(Audit.NONE.withSubmittedBy(by));
    }

    public Audit auditOrNone() {
        return audit == null ? Audit.NONE : audit;
    }

    public Overrides overridesOrNone() {
        return overrides == null ? Overrides.NONE : overrides;
    }

    /** When it first started, which a retry does not change; zero before. */
    public long firstStartedAt() {
        return auditOrNone().firstStartedAt() == 0
                ? status.startedAt()
                : auditOrNone().firstStartedAt();
    }

    /**
     * Takes the place of a record that cannot be decoded: a failed job with no phases, of which only this much is
     * known.
     */
    public static JobRecord standIn(long number, String id, String bundle, String cause) {
        JobRecord empty = submitted(new JobHeader(number, id, id, new JobHeader.Bundle(bundle, 0), 0, null));
        return empty.withState(StoredJobState.FAILED).withAbort(JobAbort.failure(cause, empty.cursor()));
    }

    /** Whether this is a {@link #standIn}, which has no time of submission. */
    public boolean isStandIn() {
        return header.submittedAt() == 0;
    }

    public long number() {
        return header.number();
    }

    public String id() {
        return header.id();
    }

    public StoredJobState state() {
        return status.state();
    }

    public long storedBytes() {
        return header.bundle().bytes()
                + resultBytes
                + (current == null ? 0 : current.counts().storedBytes());
    }

    public JobRecord withState(StoredJobState state) {
        return withStatus(status.withState(state));
    }

    public JobRecord waitingFor(@Nullable String reason) {
        return withStatus(status.withWaitingFor(reason));
    }

    public JobRecord betweenPhases(long resultBytes) {
        return withCurrent(null).withResultBytes(resultBytes);
    }
}
