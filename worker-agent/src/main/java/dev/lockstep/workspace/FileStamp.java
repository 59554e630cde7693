package dev.lockstep.workspace;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** The attributes of a file or a folder that show whether a task has changed it. */
record FileStamp(Map<String, Object> attributes) {
    /** No program can set {@code ctime}, so it reveals a write even if the modification time was reset. */
    private static final String ATTRIBUTES = "unix:ino,mode,nlink,size,lastModifiedTime,ctime";

    private static final Duration BACKDATED = Duration.ofSeconds(10);

    static FileStamp of(Path path) throws IOException {
        return new FileStamp(Files.readAttributes(path, ATTRIBUTES, LinkOption.NOFOLLOW_LINKS));
    }

    boolean isEmpty() {
        return Long.valueOf(0).equals(attributes.get("size"));
    }

    /** False if the path is gone or cannot be read. */
    boolean matches(Path path) {
        try {
            return equals(of(path));
        } catch (IOException e) {
            return false;
        }
    }

    /** Sets the modification time back first, so that a write changes it even where file times are whole seconds. */
    static FileStamp backdated(Path path) throws IOException {
        Files.setLastModifiedTime(path, FileTime.from(Instant.now().minus(BACKDATED)));
        return of(path);
    }

    long hashWith(String name) {
        Hasher hasher = Hashing.murmur3_128().newHasher().putUnencodedChars(name);
        new TreeMap<>(attributes)
                .values()
                .forEach(value -> hasher.putLong(
                        value instanceof FileTime time ? time.to(TimeUnit.NANOSECONDS) : ((Number) value).longValue()));
        return hasher.hash().asLong();
    }
}
