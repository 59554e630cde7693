package dev.lockstep.logs;

import java.util.Map;

/**
 * How far a reader has come in one worker's logs of a job. Readers keep it, so agents keep nothing for them.
 *
 * @param next the first index entry that it has not seen
 * @param open the positions reached in logs that had not ended, by index entry
 */
record LogCursor(long next, Map<Long, Long> open) {
    static final LogCursor START = new LogCursor(0, Map.of());
}
