package dev.lockstep.files;

import com.google.common.hash.Hashing;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Makes files to move, and describes a folder so that two can be compared. */
public final class TestFiles {
    private TestFiles() {}

    public static byte[] noise(int bytes, long seed) {
        byte[] noise = new byte[bytes];
        new SplittableRandom(seed).nextBytes(noise);
        return noise;
    }

    public static Path write(Path file, byte[] content) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.write(file, content);
    }

    /** By name: "folder", or a file's hash and whether it can be run. */
    public static Map<String, String> describe(Path root) throws IOException {
        Map<String, String> entries = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(root)) {
            for (Path path : paths.skip(1).toList()) {
                entries.put(
                        root.relativize(path).toString(),
                        Files.isDirectory(path)
                                ? "folder"
                                : Hashing.murmur3_128().hashBytes(Files.readAllBytes(path))
                                        + (Files.getPosixFilePermissions(path)
                                                        .contains(PosixFilePermission.OWNER_EXECUTE)
                                                ? " x"
                                                : ""));
            }
        }
        return entries;
    }

    /** The files below a folder, which may be missing or be changing. */
    public static List<Path> filesIn(Path root) {
        File[] children = root.toFile().listFiles();
        return children == null
                ? List.of()
                : Stream.of(children)
                        .flatMap(child -> child.isFile() ? Stream.of(child.toPath()) : filesIn(child.toPath()).stream())
                        .toList();
    }

    public static void flipByte(Path file) throws IOException {
        try (RandomAccessFile content = new RandomAccessFile(file.toFile(), "rw")) {
            content.seek(content.length() / 2);
            int value = content.read();
            content.seek(content.length() / 2);
            content.write(value ^ 1);
        }
    }
}
