package dev.lockstep.logs;

import java.util.List;

/**
 * A worker that ran some of the tasks and could not be asked.
 *
 * @param lastLines the stored last lines of the first attempts that failed on it
 */
public record MissingLogs(String worker, String reason, List<LogChunk> lastLines) {}
