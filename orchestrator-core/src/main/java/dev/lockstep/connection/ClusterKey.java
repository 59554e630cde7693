package dev.lockstep.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.attribute.PosixFilePermission.OWNER_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;

import com.google.common.hash.Hashing;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Set;

/** The one secret of a cluster. It never leaves this class: each use gets a secret of its own, derived from it. */
public final class ClusterKey {
    private static final int RANDOM_BYTES = 32;
    private static final int MAX_FILE_BYTES = 1024;

    private final String text;

    private ClusterKey(String text) {
        this.text = text;
    }

    /** Reads a key file, which only its owner may have access to. */
    public static ClusterKey read(Path file) {
        try (InputStream content = Files.newInputStream(file)) {
            String text = new String(content.readNBytes(MAX_FILE_BYTES), UTF_8)
                    .replace("\uFEFF", "")
                    .strip();
            if (!Set.of(OWNER_READ, OWNER_WRITE, OWNER_EXECUTE).containsAll(Files.getPosixFilePermissions(file))) {
                throw new RefusedException("the key file " + file + " is open to other users; run: chmod 600 " + file);
            }
            if (!text.matches("[!-~]{32,512}")) {
                throw new RefusedException(file + " is not a cluster key, which is one line of 32 to 512 ASCII"
                        + " characters; copy it again from a host that has it");
            }
            return new ClusterKey(text);
        } catch (NoSuchFileException e) {
            throw new RefusedException(
                    "there is no key file " + file + "; copy the cluster's key there, or for a new cluster run:"
                            + " lockstep keygen",
                    e);
        } catch (IOException e) {
            throw FileErrors.refusal("cannot read the key file " + file, e);
        }
    }

    /** Writes a new key to a file that must not exist yet. */
    public static ClusterKey generate(Path file) {
        if (!create(file)) {
            throw new RefusedException("the key file " + file + " exists already, and a cluster may depend on it;"
                    + " remove it first, or name another with --key-file");
        }
        return read(file);
    }

    /** Reads the key file, first making it if there is none. Processes that race here end up with the same key. */
    public static ClusterKey readOrGenerate(Path file) {
        if (Files.notExists(file)) {
            create(file);
        }
        return read(file);
    }

    private static boolean create(Path file) {
        byte[] random = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(random);
        Path folder = file.toAbsolutePath().resolveSibling("");
        try {
            if (!Files.isDirectory(folder)) {
                Files.createDirectories(
                        folder, PosixFilePermissions.asFileAttribute(Set.of(OWNER_READ, OWNER_WRITE, OWNER_EXECUTE)));
            }
            // A temporary file is created with owner-only permissions, and the link publishes it atomically, failing if
            // a key exists.
            Path temporary = Files.createTempFile(folder, ".key", null);
            try {
                Files.writeString(temporary, HexFormat.of().formatHex(random) + "\n", StandardOpenOption.SYNC);
                Files.createLink(file, temporary);
                return true;
            } catch (FileAlreadyExistsException e) {
                return false;
            } finally {
                Files.delete(temporary);
            }
        } catch (IOException e) {
            throw FileErrors.refusal("cannot write the key file " + file, e);
        }
    }

    /** HMAC-SHA256 of a message, in hexadecimal: proof to another holder of the key that we have it too. */
    public String hmac(String message) {
        return Hashing.hmacSha256(derive("hmac").getBytes(UTF_8))
                .hashString(message, UTF_8)
                .toString();
    }

    /** A short identifier of the key, from which the key cannot be recovered. */
    public String fingerprint() {
        return derive("fingerprint").substring(0, 16);
    }

    /** A secret for one purpose, from which neither the key nor another purpose's secret can be worked out. */
    String derive(String purpose) {
        return Hashing.sha256()
                .hashString("lockstep " + purpose + "\n" + text, UTF_8)
                .toString();
    }

    @Override
    public String toString() {
        return "key " + fingerprint();
    }
}
