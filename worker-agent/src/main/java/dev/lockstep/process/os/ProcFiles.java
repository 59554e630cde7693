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

    /** The number on a line such as "VmRSS: 1024 kB" of a file that was read, which must not be its first; 0 if there is none. */
    public static long kib(String text, String name) {
        int start = text.indexOf("\n" + name + ":");
        return start < 0
                ? 0
                : Long.parseLong(text.substring(start + name.length() + 2, text.indexOf(" kB", start))
                        .strip());
    }
}
