package dev.lockstep.logs;

import java.nio.ByteBuffer;

/**
 * The entry of one attempt in a job's index file. It is updated after the data is written, so readers never see a
 * length without its data.
 *
 * @param number its place in the index
 * @param first where its first {@link Extent} is
 * @param limit how much of it is kept: half as the head, half as the tail
 * @param written how much the attempt has printed, kept or not
 * @param ended false while the attempt runs, and permanently if its agent was killed
 */
record IndexEntry(long number, LogKey key, long first, long limit, long written, boolean ended) {
    static final int BYTES = LogKey.BYTES + 4 * Long.BYTES;

    static IndexEntry read(long number, ByteBuffer from) {
        return new IndexEntry(
                number, LogKey.read(from), from.getLong(), from.getLong(), from.getLong(), from.getLong() != 0);
    }

    ByteBuffer toBytes() {
        return key.write(ByteBuffer.allocate(BYTES))
                .putLong(first)
                .putLong(limit)
                .putLong(written)
                .putLong(ended ? 1 : 0)
                .flip();
    }

    long offset() {
        return number * BYTES;
    }

    /** Where the log's head ends. If the log is over its limit, the omitted part starts here. */
    long headEnd() {
        return limit / 2;
    }

    /** Where the log's tail starts, after any omitted part. */
    long tailStart() {
        return Math.max(headEnd(), written - (limit - headEnd()));
    }

    IndexEntry with(long written, boolean ended) {
        return new IndexEntry(number, key, first, limit, written, ended);
    }
}
