package dev.lockstep.spec;

import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The keys that name paths. Nothing else in the parser touches this host's files. */
final class PathReader {
    private static final String LOCAL_STATE = ".lockstep";

    private final @Nullable Path folder;
    private final Parameters parameters;

    /** Several phases may name one file, and a pipe can be read only once. */
    private final Map<Path, ItemList> itemFiles = new HashMap<>();

    /** With no {@code folder}, the job came from another host and may read nothing here. */
    PathReader(@Nullable Path folder, Parameters parameters) {
        this.folder = folder;
        this.parameters = parameters;
    }

    Optional<String> workdir(Value value) {
        return parameters
                .literal(value)
                .flatMap(text -> value.parsed(this::resolve))
                .map(Path::toString);
    }

    Optional<ItemList> items(Value value) {
        if (folder == null) {
            return value.refuse("cannot be used in a job that is sent without its folder; use 'items'");
        }
        return parameters
                .resolve(value)
                .flatMap(resolved ->
                        resolved.parsed(text -> itemFiles.computeIfAbsent(resolve(text), PathReader::readItems)));
    }

    private static ItemList readItems(Path file) {
        try {
            return ItemList.read(file);
        } catch (IOException e) {
            throw new RefusedException(FileErrors.cannotRead(file, e), e);
        } catch (RefusedException e) {
            throw new RefusedException(file + ": " + e.getMessage(), e);
        }
    }

    /** The archive of {@code files}, or nothing if it names none. */
    Optional<Bytes> files(Value value) {
        List<Value> named = value.oneOrList();
        if (named.isEmpty()) {
            return Optional.empty();
        }
        if (folder == null) {
            return value.refuse("cannot be used in a job that is sent without its folder");
        }
        Collector collector = new Collector(folder);
        for (Value entry : named) {
            entry.parsed(text -> collector.add(text, resolve(text)));
        }
        try {
            return Optional.of(ShippedFiles.pack(collector.entries));
        } catch (IOException e) {
            value.report("files: "
                    + (e instanceof FileSystemException
                            ? FileErrors.cannotRead(folder, e)
                            : "a file changed or failed while it was read: " + e.getMessage()));
        } catch (RefusedException e) {
            value.report(String.valueOf(e.getMessage()));
        }
        return Optional.empty();
    }

    private Path resolve(String text) {
        if (text.equals("~") || text.startsWith("~/")) {
            throw new RefusedException("no shell expands the '~' in " + Wording.quote(text) + "; write the path out");
        }
        try {
            Path path = Path.of(text);
            if (folder == null && !path.isAbsolute()) {
                throw new RefusedException(
                        Wording.quote(text) + " must be absolute in a job that is sent without its folder");
            }
            return (folder == null ? path : folder.resolve(path)).normalize();
        } catch (InvalidPathException e) {
            throw outsideLocale(text);
        }
    }

    private static RefusedException outsideLocale(String name) {
        return new RefusedException(Wording.quote(name) + " cannot be named in this locale; use a UTF-8 one");
    }

    /** Finds what to ship. A link is shipped as what it points to. */
    private static final class Collector extends SimpleFileVisitor<Path> {
        private final Path root;
        private final SortedMap<String, Path> entries = new TreeMap<>();

        Collector(Path root) {
            this.root = root;
        }

        Path add(String text, Path path) {
            if (!path.startsWith(root)) {
                throw new RefusedException(
                        Wording.quote(text) + " is outside the job file's folder; move it there, or link to it there");
            }
            try {
                return Files.walkFileTree(path, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, this);
            } catch (IOException e) {
                String hint = text.contains("*") ? "; patterns are not expanded, so name the folder" : "";
                throw new RefusedException(FileErrors.cannotRead(path, e) + hint, e);
            }
        }

        @Override
        public FileVisitResult preVisitDirectory(Path path, BasicFileAttributes attributes) {
            if (path.equals(root)) {
                return FileVisitResult.CONTINUE;
            }
            return path.endsWith(LOCAL_STATE) ? FileVisitResult.SKIP_SUBTREE : keep(path);
        }

        @Override
        public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) {
            if (!attributes.isRegularFile()) {
                throw new RefusedException(
                        path + (attributes.isSymbolicLink() ? " is a broken link" : " is neither a file nor a folder"));
            }
            return keep(path);
        }

        private FileVisitResult keep(Path path) {
            String name = root.relativize(path).toString();
            if (name.indexOf('\uFFFD') >= 0) {
                throw outsideLocale(name);
            }
            ShippedFiles.requireWithinLimits(entries.size() + 1, 0);
            entries.put(name, path);
            return FileVisitResult.CONTINUE;
        }
    }
}
