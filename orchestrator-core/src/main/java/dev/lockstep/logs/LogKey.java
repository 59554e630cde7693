package dev.lockstep.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.util.Comparator;

/**
 * The attempt that a log belongs to. Keys sort in the order in which logs are shown.
 *
 * @param phase a hash of the phase's name, which keeps index entries of one size
 */
record LogKey(int run, int index, int attempt, int round, long phase) implements Comparable<LogKey> {
    static final int BYTES = 4 * Integer.BYTES + Long.BYTES;

    private static final Comparator<LogKey> ORDER =
            Comparator.comparingInt(LogKey::run).thenComparingInt(LogKey::index).thenComparingInt(LogKey::attempt);

    static long hash(String phase) {
        return Hashing.farmHashFingerprint64().hashString(phase, UTF_8).asLong();
    }

    static LogKey read(ByteBuffer from) {
        return new LogKey(from.getInt(), from.getInt(), from.getInt(), from.getInt(), from.getLong());
    }

    ByteBuffer write(ByteBuffer to) {
        return to.putInt(run).putInt(index).putInt(attempt).putInt(round).putLong(phase);
    }

    @Override
    public int compareTo(LogKey other) {
        return ORDER.compare(this, other);
    }
}
