package dev.lockstep.logs;

import dev.lockstep.value.Limits;

/**
 * A stretch of a job's data file that belongs to one attempt: its capacity, the offset of the attempt's next extent,
 * and then its content. Extents double in size until they hold the head. The one after that is a ring for the tail.
 *
 * @param start the position in the attempt's log of its first byte
 */
record Extent(long offset, long start, long capacity, boolean ring) {
    static final int HEADER_BYTES = 2 * Long.BYTES;

    /** The most that is written or read at once. */
    static final int CHUNK_BYTES = 64 * Limits.KIB;

    /** A ring is this much larger than the tail, so that a write in progress never touches what is being read. */
    static final int SLACK_BYTES = 4 * CHUNK_BYTES;

    long linkOffset() {
        return offset + Long.BYTES;
    }

    long end() {
        return ring ? Long.MAX_VALUE : start + capacity;
    }

    long offsetOf(long position) {
        return offset + HEADER_BYTES + (position - start) % capacity;
    }

    /** How many of the wanted bytes from a position on lie side by side. */
    int contiguous(long position, long wanted) {
        return (int) Math.min(Math.min(wanted, CHUNK_BYTES), capacity - (position - start) % capacity);
    }
}
