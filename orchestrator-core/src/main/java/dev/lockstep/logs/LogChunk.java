package dev.lockstep.logs;

import dev.lockstep.value.Bytes;

/**
 * The next bytes of an attempt's log. They may end anywhere, even inside a character.
 *
 * @param last whether the log ends here
 */
public record LogChunk(Origin origin, Bytes bytes, boolean last) {
    /** The attempt that printed them. */
    public record Origin(String phase, int round, int index, int attempt, String worker) {}
}
