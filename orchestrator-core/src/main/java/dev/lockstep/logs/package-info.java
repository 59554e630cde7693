/**
 * Stores and retrieves the logs of tasks. A worker writes two files per job ({@link dev.lockstep.logs.JobLog}), and a
 * reader merges the logs from all workers that ran the job's tasks ({@link dev.lockstep.logs.Logs}). Internal.
 */
@NullMarked
package dev.lockstep.logs;

import org.jspecify.annotations.NullMarked;
