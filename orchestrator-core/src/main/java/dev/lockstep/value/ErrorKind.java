package dev.lockstep.value;

/** What kind of failure an exception stands for. {@link ClassifiedError} finds the kind of any exception. */
public enum ErrorKind {
    /** The user asked for something that cannot be done, and nothing was changed. */
    REFUSED,
    /** A refusal because no job has the given id or name. */
    NO_SUCH_JOB,
    /** A refusal because part of a job's stored data is gone, usually since the job was deleted meanwhile. */
    DATA_DELETED,
    /** ZooKeeper did not answer. A write may or may not have taken effect. */
    UNREACHABLE,
    /** The agents or the store that hold some files did not give or take them. */
    FILES_UNAVAILABLE,
    /** The session, registration or leadership that the call needed has ended for good. */
    FENCED,
    /** The cluster does not accept the key. */
    ACCESS_DENIED,
    /** A file or stream could not be read, written or decoded. */
    IO,
    /** Anything else, which is a bug. */
    INTERNAL;

    /** Whether the failure lies with the connection to ZooKeeper, and so says nothing about what was being read. */
    public boolean isConnectionFailure() {
        return this == UNREACHABLE || this == FENCED || this == ACCESS_DENIED;
    }
}
