package dev.lockstep.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The secret that gives access to the dashboard. It needs no escaping in a link, a header or a cookie. */
public final class Token {
    private static final int RANDOM_BYTES = 24;
    private static final int MAX_LENGTH = 256;

    private final String text;

    private Token(String text) {
        this.text = text;
    }

    public static Token random() {
        byte[] bytes = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(bytes);
        return new Token(HexFormat.of().formatHex(bytes));
    }

    /** Reads the token from the file, which is first created with a random one if it is missing. */
    public static Token readOrCreate(Path file) throws IOException {
        if (Files.notExists(file)) {
            Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            Files.writeString(file, random().text + "\n");
        }
        if (!PosixFilePermissions.toString(Files.getPosixFilePermissions(file)).endsWith("------")) {
            throw new RefusedException("others have access to the token file " + file + "; run: chmod 600 " + file);
        }
        try (InputStream in = Files.newInputStream(file)) {
            String text = new String(in.readNBytes(2 * MAX_LENGTH), UTF_8).strip();
            if (!text.matches("[\\w-]{16," + MAX_LENGTH + "}")) {
                throw new RefusedException(
                        "the token in " + file + " must be 16 to " + MAX_LENGTH + " letters, digits, '-' and '_'");
            }
            return new Token(text);
        }
    }

    public String text() {
        return text;
    }

    /** Compares in constant time, so that timing reveals nothing about the token. */
    boolean matches(@Nullable String offered) {
        return offered != null && MessageDigest.isEqual(text.getBytes(UTF_8), offered.getBytes(UTF_8));
    }
}
