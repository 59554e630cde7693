package dev.lockstep.job.protocol;

import dev.lockstep.job.definition.Settings;
import dev.lockstep.value.IndexSet;
import org.jspecify.annotations.Nullable;

/** What a user asks the coordinator to do with a job. */
public sealed interface Request {
    /** The job's number. */
    long job();

    <R> R accept(Visitor<R> visitor);

    /** Handles every kind of request, so that a new kind does not compile until each visitor knows it. */
    interface Visitor<R> {
        R on(Cancel request);

        R on(Abandon request);

        R on(Pause request);

        R on(Resume request);

        R on(Delete request);

        R on(Retry request);

        R on(Revoke request);

        R on(CancelTasks request);

        R on(RestartTasks request);

        R on(Adjust request);
    }

    /** Stops the job; a second one also stops its {@code when: always} phases. */
    record Cancel(long job) implements Request {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }

    /** Ends, with no further phase, a job that a local run left behind when it was killed. */
    record Abandon(long job) implements Request {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }

    /** Starts no more tasks. */
    record Pause(long job) implements Request {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }

    /** Goes on after a pause. */
    record Resume(long job) implements Request {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }

    /** Removes a finished job. */
    record Delete(long job) implements Request {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }

    /**
     * Runs what did not succeed, and every later phase.
     *
     * @param corrected the job's new file, if it has one
     * @param force whether tasks with {@code on_lost: fail} may run again
     */
    record Retry(long job, JobHeader.@Nullable Bundle corrected, boolean force) implements Request {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }

    /**
     * Takes back the successes of some tasks of a finished job, so that a retry runs them again. Those of their
     * followers must have been taken back first. Tasks that a retry could not run again are left as they are.
     *
     * @param opening the first opening of their run
     * @param tasks all in one bucket of results
     * @param reason why each now counts as failed
     */
    record Revoke(long job, int opening, IndexSet tasks, String reason) implements Request {
        public RunId run() {
            return new RunId(job, opening);
        }

        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }

    /** Stops tasks of an open phase, which then count as failed. They are all in one bucket of results. */
    record CancelTasks(long job, String phase, IndexSet tasks) implements Request {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }

    /**
     * Runs tasks of an open phase again that are running or have failed. They are all in one bucket of results.
     *
     * @param force whether tasks with {@code on_lost: fail} may run again
     * @param more whether the command has tasks in other buckets, whose requests follow
     */
    record RestartTasks(long job, String phase, IndexSet tasks, boolean force, boolean more) implements Request {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }

    /** Changes keys of a live job: those of one phase, or with none of all. */
    record Adjust(long job, @Nullable String phase, Settings settings) implements Request {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.on(this);
        }
    }
}
