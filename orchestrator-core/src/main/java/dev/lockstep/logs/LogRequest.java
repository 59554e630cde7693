package dev.lockstep.logs;

/**
 * A request for one worker's logs of a job.
 *
 * @param job the job, as {@link JobHeader#folder} names it
 */
record LogRequest(String job, LogQuery query, LogCursor cursor) {
    LogRequest {
        if (!JobLog.isJobFolder(job)) {
            throw new IllegalArgumentException("a request names a job, never a path");
        }
    }
}
