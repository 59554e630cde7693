package dev.lockstep.process.os;

import java.io.IOException;
import java.io.RandomAccessFile;
import org.jspecify.annotations.Nullable;

/** The first number in a file of /proc. The file stays open, so reading is cheap and needs no free descriptor. */
public final class ProcNumber {
    private final RandomAccessFile file;
    private final byte[] text = new byte[64];

    private ProcNumber(RandomAccessFile file) {
        this.file = file;
    }

    /** Opens the file, or returns null if it is missing or unreadable. */
    public static @Nullable ProcNumber open(String path) {
        try {
            return new ProcNumber(new RandomAccessFile(path, "r"));
        } catch (IOException missing) {
            return null;
        }
    }

    /** Reads the number, ignoring a decimal point: 12.34 is read as 1234. */
    public synchronized long read() throws IOException {
        file.seek(0);
        int length = file.read(text);
        long number = 0;
        for (int at = 0; at < length && text[at] > ' '; at++) {
            if (text[at] != '.') {
                number = number * 10 + text[at] - '0';
            }
        }
        return number;
    }
}
