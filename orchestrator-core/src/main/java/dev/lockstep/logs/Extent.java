package dev.lockstep.logs;

import dev.lockstep.value.Limits;

/**
 * A contiguous region of a job's data file that belongs to one attempt. It holds its capacity, the offset of the
 * attempt's next extent, and then its content. Extents double in size until they hold the log's head. The last one is a
 * ring buffer for its tail.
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

    /** How many of the wanted bytes, from a position in the log on, are contiguous in the file. */
    int contiguous(long position, long wanted) {
        return (int) Math.min(Math.min(wanted, CHUNK_BYTES), capacity - (position - start) % capacity);
    }
}
