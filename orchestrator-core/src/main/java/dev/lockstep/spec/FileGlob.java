package dev.lockstep.spec;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.FileNames;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.SpillBuffer;
import dev.lockstep.value.Text;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.regex.PatternSyntaxException;

/**
 * Finds the files of {@code each_file} as bash does with {@code globstar}: a wildcard matches within one name and not a
 * leading dot, and {@code **} stands for any number of folders. Only the folders that can lead to a match are listed.
 */
final class FileGlob {
    private static final String ANY_FOLDERS = "**";
    private static final CharMatcher SPECIAL = CharMatcher.anyOf("*?[{\\");

    private final List<String> segments;
    private final FileNames found;

    /**
     * The files that match.
     *
     * @param items their paths relative to the job's folder
     * @param bytes the sum of their sizes
     */
    record Matches(String glob, ItemList items, long bytes) {}

    private FileGlob(List<String> segments, FileNames found) {
        this.segments = segments;
        this.found = found;
    }

    /** {@code glob} is relative to the folder, and has no {@code .} or {@code ..} in it. */
    static Matches expand(Path folder, String glob) {
        List<String> segments = new ArrayList<>(Splitter.on('/').splitToList(glob));
        if (segments.get(segments.size() - 1).equals(ANY_FOLDERS)) {
            segments.add("*");
        }
        try (FileNames found = new FileNames(folder, SpillBuffer.temporary())) {
            new FileGlob(segments, found).match(folder, 0);
            return new Matches(glob, distinct(found), found.bytes());
        } catch (PatternSyntaxException e) {
            throw new RefusedException(
                    Wording.quote(glob) + " is not a pattern: "
                            + e.getDescription().toLowerCase(Locale.ROOT),
                    e);
        } catch (IOException e) {
            throw new RefusedException(FileErrors.cannotRead(folder, e), e);
        }
    }

    private void match(Path path, int depth) throws IOException {
        if (depth == segments.size()) {
            addIfFile(path);
            return;
        }
        if (!Files.isDirectory(path)) {
            return;
        }
        String segment = segments.get(depth);
        if (SPECIAL.matchesNoneOf(segment)) {
            match(path.resolve(segment), depth + 1);
            return;
        }
        boolean anyFolders = segment.equals(ANY_FOLDERS);
        if (anyFolders) {
            match(path, depth + 1);
        }
        try (DirectoryStream<Path> children = Files.newDirectoryStream(path, anyFolders ? "*" : segment)) {
            for (Path child : children) {
                if (isVisible(child, segment) && (!anyFolders || Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS))) {
                    match(child, anyFolders ? depth : depth + 1);
                }
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
    }

    private static boolean isVisible(Path child, String segment) {
        return !child.endsWith(FilesToShip.LOCAL_STATE)
                && (segment.startsWith(".") || !child.getFileName().toString().startsWith("."));
    }

    private void addIfFile(Path path) throws IOException {
        try {
            BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
            if (attributes.isRegularFile()) {
                found.add(path, attributes);
            }
        } catch (NoSuchFileException e) {
            if (Files.isSymbolicLink(path)) {
                throw new RefusedException(path + " is a broken link", e);
            }
        }
    }

    /** A pattern with several {@code **} can match one file in several ways. */
    private static ItemList distinct(FileNames found) {
        ByteArrayOutputStream items = new ByteArrayOutputStream();
        int count = 0;
        byte[] previous = {};
        for (Iterator<byte[]> names = found.sorted(); names.hasNext(); ) {
            byte[] name = names.next();
            if (!Arrays.equals(name, previous)) {
                items.writeBytes(name);
                items.write(0);
                count++;
            }
            if (items.size() > Limits.PHASE_DATA_BYTES) {
                throw new RefusedException("their names are over the limit of " + Text.size(Limits.PHASE_DATA_BYTES));
            }
            previous = name;
        }
        return new ItemList(count, Bytes.wrap(items.toByteArray()));
    }
}
