package dev.lockstep.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;

/** The name of this host. */
public final class HostName {
    private HostName() {}

    /** Asks {@code uname}, because the JDK returns the name only after a DNS lookup, which can be slow or fail. */
    public static String get() throws IOException {
        try (InputStream output = new ProcessBuilder("uname", "-n").start().getInputStream()) {
            return new String(output.readAllBytes(), UTF_8).strip();
        }
    }
}
