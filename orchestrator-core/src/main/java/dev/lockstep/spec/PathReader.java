package dev.lockstep.spec;

import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** The keys that name paths. Nothing else in the parser touches this host's files. */
final class PathReader {
    private final @Nullable Path folder;
    private final Parameters parameters;
    private final @Nullable JobSpec stored;

    /** Several phases may name one file, and a pipe can be read only once. */
    private final Map<Path, ItemList> itemFiles = new HashMap<>();

    private final Map<Path, ItemList> tables = new HashMap<>();

    private interface ItemFormat {
        void read(Reader text, ItemList.Builder items) throws IOException;
    }

    /** With no {@code folder}, the job came from another host and may read nothing here. */
    PathReader(@Nullable Path folder, Parameters parameters, @Nullable JobSpec stored) {
        this.stored = stored;
        this.folder = folder;
        this.parameters = parameters;
    }

    Optional<String> workdir(Value value) {
        return parameters
                .literal(value)
                .flatMap(text -> value.parsed(this::resolve))
                .map(Path::toString);
    }

    /** For a job that is run again: the fan-out that a path gave it, since the files may be on another host or have changed. */
    Optional<FanOut> storedFanOut(Value path, String phase) {
        if (stored == null) {
            return Optional.empty();
        }
        path.text()
                .filter(text -> text.startsWith("$")
                        && !Objects.equals(
                                parameters.values().get(text.substring(1)),
                                stored.env().get(text.substring(1))))
                .ifPresent(text -> path.refuse("uses " + text
                        + ", and a rerun has only the files that were sent; submit the job file instead"));
        return Optional.of(stored.phase(phase).fanOut());
    }

    Optional<ItemList> items(Value value) {
        return read(value, itemFiles, ItemLines::read);
    }

    Optional<ItemList> table(Value value) {
        return read(value, tables, ItemTable::read);
    }

    private Optional<ItemList> read(Value value, Map<Path, ItemList> known, ItemFormat format) {
        if (folder == null) {
            return value.refuse("cannot be used in a job that is sent without its folder; use 'items'");
        }
        return parameters
                .resolve(value)
                .flatMap(resolved ->
                        resolved.parsed(text -> known.computeIfAbsent(resolve(text), file -> read(file, format))));
    }

    private static ItemList read(Path file, ItemFormat format) {
        try (Reader text = new UnicodeReader(Files.newInputStream(file));
                ItemList.Builder items = new ItemList.Builder()) {
            format.read(text, items);
            return items.build();
        } catch (CharacterCodingException e) {
            throw new RefusedException(file + ": it is not UTF-8 text; save it as UTF-8", e);
        } catch (IOException e) {
            throw new RefusedException(FileErrors.cannotRead(file, e), e);
        } catch (RefusedException e) {
            throw new RefusedException(file + ": " + e.getMessage(), e);
        }
    }

    /** The files that the pattern of {@code each_file} matches. */
    Optional<FileGlob.Matches> matching(Value value) {
        if (folder == null) {
            return value.refuse("cannot be used in a job that is sent without its folder");
        }
        if (value.isList()) {
            return value.refuse("takes one pattern; for several, write it as in '*.{png,jpg}'");
        }
        UnaryOperator<String> relative =
                pattern -> folder.relativize(inside(folder, pattern)).toString();
        return parameters
                .resolve(value)
                .flatMap(resolved -> resolved.parsed(glob -> FileGlob.expand(folder, glob, relative)));
    }

    /** What {@code files} names: either an archive, or an upload if that would be too large. */
    record Shipment(Bytes archive, Submission.@Nullable Upload upload) {}

    /** Nothing if the key names no file. */
    Optional<Shipment> files(Value value) {
        List<Value> named = value.oneOrList();
        if (named.isEmpty()) {
            return Optional.empty();
        }
        if (folder == null) {
            return value.refuse("cannot be used in a job that is sent without its folder");
        }
        FilesToShip files = new FilesToShip(folder);
        for (Value entry : named) {
            entry.parsed(text -> files.add(text, inside(folder, text)));
        }
        try {
            return Optional.of(files.pack()
                    .map(archive -> new Shipment(archive, null))
                    .orElseGet(() -> new Shipment(Bytes.EMPTY, files.toUpload())));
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

    private Path inside(Path root, String text) {
        Path path = resolve(text);
        if (!path.startsWith(root)) {
            throw new RefusedException(
                    Wording.quote(text) + " is outside the job file's folder; move it there, or link to it there");
        }
        return path;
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
            throw new RefusedException(Wording.quote(text) + " cannot be named in this locale; use a UTF-8 one", e);
        }
    }
}
