package dev.lockstep.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** The name of this host. */
public final class HostName {
    private static final Path ON_LINUX = Path.of("/proc/sys/kernel/hostname");

    private HostName() {}

    /** The JDK returns the name only after a DNS lookup, which can be slow or fail. */
    public static String get() throws IOException {
        try (InputStream name = Files.exists(ON_LINUX)
                ? Files.newInputStream(ON_LINUX)
                : new ProcessBuilder("uname", "-n").start().getInputStream()) {
            return new String(name.readAllBytes(), UTF_8).strip();
        }
    }

    /** {@code user@host}, which is how this process is named in a job's record. Nothing proves it. */
    public static String withUser() {
        try {
            return Text.abbreviate(
                    Text.printable(System.getProperty("user.name") + "@" + get()), Limits.NAME_CHARACTERS);
        } catch (IOException e) {
            throw FileErrors.refusal("cannot learn this host's name", e);
        }
    }
}
