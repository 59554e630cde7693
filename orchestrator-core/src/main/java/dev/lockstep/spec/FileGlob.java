package dev.lockstep.spec;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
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
import java.nio.file.PathMatcher;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the files of {@code each_file} as bash does with {@code globstar}: a wildcard matches within one name and not a
 * leading dot, and {@code **} stands for any number of folders. Only the folders that can lead to a match are listed.
 */
final class FileGlob {
    private static final String ANY_FOLDERS = "**";
    private static final CharMatcher SPECIAL = CharMatcher.anyOf("*?[\\");
    private static final Pattern NAMED_CLASS = Pattern.compile("\\[:[a-z]+:]");

    private final FileNames found;

    /**
     * The files that match.
     *
     * @param items their paths relative to the job's folder
     * @param bytes the sum of their sizes
     */
    record Matches(String glob, ItemList items, long bytes) {}

    /**
     * A part of a pattern between two slashes.
     *
     * @param wildcard null if the text is a plain name
     * @param next null if it is the last
     */
    private record Segment(
            String text,
            @Nullable PathMatcher wildcard,
            @Nullable Segment next) {
        boolean isAnyFolders() {
            return text.equals(ANY_FOLDERS);
        }

        boolean matches(Path path) {
            String name = path.getFileName().toString();
            if (wildcard == null) {
                return name.equals(text);
            }
            return !name.equals(FilesToShip.LOCAL_STATE)
                    && (text.startsWith(".") || !name.startsWith("."))
                    && (isAnyFolders()
                            ? Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)
                            : wildcard.matches(path.getFileName()));
        }
    }

    private FileGlob(FileNames found) {
        this.found = found;
    }

    /** {@code relative} makes a pattern relative to the folder, without {@code .} or {@code ..}, or refuses it. */
    static Matches expand(Path folder, String glob, UnaryOperator<String> relative) {
        try (FileNames found = new FileNames(folder, SpillBuffer.temporary())) {
            List<Segment> patterns = Braces.expand(glob).stream()
                    .map(pattern -> parse(relative.apply(pattern), folder))
                    .toList();
            new FileGlob(found).search(folder, patterns);
            return new Matches(glob, asItems(found), found.bytes());
        } catch (PatternSyntaxException e) {
            throw new RefusedException(
                    Wording.quote(glob) + " is not a pattern: "
                            + e.getDescription().toLowerCase(Locale.ROOT),
                    e);
        } catch (IOException e) {
            throw new RefusedException(FileErrors.cannotRead(folder, e), e);
        }
    }

    /** Returns its first segment. */
    private static Segment parse(String pattern, Path folder) {
        if (NAMED_CLASS.matcher(pattern).find()) {
            throw new PatternSyntaxException("list the characters of a class, as in '[0-9]'", pattern, -1);
        }
        List<String> texts = new ArrayList<>(Splitter.on('/').splitToList(pattern));
        if (ANY_FOLDERS.equals(Iterables.getLast(texts))) {
            texts.add("*");
        }
        Segment first = null;
        for (String text : Lists.reverse(texts)) {
            // Java negates a class only with '!'.
            String glob = "glob:" + text.replaceAll("(?<!\\\\)\\[\\^", "[!");
            first = new Segment(
                    text,
                    SPECIAL.matchesNoneOf(text) ? null : folder.getFileSystem().getPathMatcher(glob),
                    first);
        }
        return requireNonNull(first);
    }

    /** Follows all patterns at once, so that a file which matches in several ways is found and counted once. */
    private void search(Path folder, List<Segment> reached) throws IOException {
        Set<Segment> wanted = Sets.newIdentityHashSet();
        for (Segment segment : reached) {
            // '**' can stand for no folder.
            while (wanted.add(segment) && segment.isAnyFolders()) {
                segment = requireNonNull(segment.next());
            }
        }
        if (wanted.stream().allMatch(segment -> segment.wildcard() == null)) {
            for (String name : wanted.stream().map(Segment::text).distinct().toList()) {
                visit(folder.resolve(name), wanted);
            }
            return;
        }
        try (DirectoryStream<Path> children = Files.newDirectoryStream(folder)) {
            for (Path child : children) {
                visit(child, wanted);
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
    }

    private void visit(Path path, Set<Segment> wanted) throws IOException {
        List<Segment> matched =
                wanted.stream().filter(segment -> segment.matches(path)).toList();
        if (matched.stream().anyMatch(segment -> segment.next() == null)) {
            addIfFile(path);
        }
        List<Segment> inside = matched.stream()
                .flatMap(segment -> Stream.ofNullable(segment.isAnyFolders() ? segment : segment.next()))
                .toList();
        if (!inside.isEmpty() && Files.isDirectory(path)) {
            search(path, inside);
        }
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

    private static ItemList asItems(FileNames found) {
        ByteArrayOutputStream items = new ByteArrayOutputStream();
        int count = 0;
        for (Iterator<byte[]> names = found.sorted(); names.hasNext(); count++) {
            items.writeBytes(names.next());
            items.write(0);
            if (items.size() > Limits.PHASE_DATA_BYTES) {
                throw new RefusedException("their names are over the limit of " + Text.size(Limits.PHASE_DATA_BYTES));
            }
        }
        return new ItemList(count, Bytes.wrap(items.toByteArray()));
    }
}
