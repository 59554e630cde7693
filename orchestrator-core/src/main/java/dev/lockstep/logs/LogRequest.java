package dev.lockstep.logs;

/**
 * What a worker is asked for.
 *
 * @param job the job, as {@link JobHeader#folder} names it
 */
record LogRequest(String job, LogQuery query, LogCursor cursor) {}
