package dev.lockstep.logs;

import java.util.Map;

/**
 * A reader's position in one worker's logs of a job. The reader sends it with each request, so agents keep no state for
 * readers.
 *
 * @param next the first index entry that it has not seen
 * @param open the positions reached in logs that had not ended, by index entry
 */
record LogCursor(long next, Map<Long, Long> open) {
    static final LogCursor START = new LogCursor(0, Map.of());
}
