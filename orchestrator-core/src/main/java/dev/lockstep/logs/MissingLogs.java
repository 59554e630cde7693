package dev.lockstep.logs;

import java.util.List;

/**
 * A worker that ran some of the tasks and could not be asked.
 *
 * @param lastLines what the store has of its first failures there
 */
public record MissingLogs(String worker, String reason, List<LogChunk> lastLines) {}
