package dev.lockstep.process.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/** Reads files in Linux's /proc. */
public final class ProcFiles {
    private ProcFiles() {}

    public static boolean isAvailable() {
        return new File("/proc/self/limits").exists();
    }

    /**
     * Reads a file below /proc, one character per byte. Returns "" if its process has ended or belongs to another user.
     */
    public static String read(String file) {
        try (InputStream in = new FileInputStream("/proc/" + file)) {
            return new String(in.readNBytes(Integer.MAX_VALUE), ISO_8859_1);
        } catch (IOException endedOrForbidden) {
            return "";
        }
    }
}
