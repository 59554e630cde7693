package dev.lockstep.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.store.Codec;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The events of an agent's terms, in files named {@code TERM.OFFSET} after the place in the term at which they start. */
public final class EventFiles {
    public static final String PATH = "/events";
    public static final String SERVICE = "events";
    public static final int REQUEST_BYTES = 4 * Limits.KIB;

    private static final int PAGE_BYTES = Limits.MIB;

    private final Path folder;

    /** Asks for the events of a term from an offset on: all, or those of one job. */
    public record Query(String term, long offset, @Nullable String job) {}

    /**
     * Some events.
     *
     * @param next the offset to go on from
     * @param more whether there may be more there now
     * @param deleted whether events that were asked for, and are older than these, have been deleted
     */
    public record Page(List<CoordinatorEvent> events, long next, boolean more, boolean deleted) {}

    public EventFiles(Path agentFolder) {
        this.folder = agentFolder.resolve("events");
    }

    Path create(String term, long offset) throws IOException {
        return Files.createFile(
                Files.createDirectories(folder).resolve(String.format(Locale.ROOT, "%s.%014d", term, offset)));
    }

    /** Oldest first. */
    List<Path> list() throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.getFileName().toString().matches("[0-9a-f-]+\\.[0-9]{14}"))
                    .sorted()
                    .toList();
        }
    }

    /** Answers a query in JSON. */
    public Bytes answer(byte[] query) throws IOException {
        return Codec.encode(read(Codec.decode(Bytes.wrap(query), Query.class)));
    }

    Page read(Query query) throws IOException {
        NavigableMap<Long, Path> files = new TreeMap<>();
        for (Path file : list()) {
            String name = file.getFileName().toString();
            if (name.startsWith(query.term() + ".")) {
                files.put(Long.valueOf(name.substring(query.term().length() + 1)), file);
            }
        }
        Map.Entry<Long, Path> file = files.floorEntry(query.offset());
        if (file == null) {
            return new Page(List.of(), files.isEmpty() ? query.offset() : files.firstKey(), !files.isEmpty(), true);
        }
        byte[] bytes;
        try (SeekableByteChannel channel = Files.newByteChannel(file.getValue())) {
            bytes = Channels.newInputStream(channel.position(query.offset() - file.getKey()))
                    .readNBytes(PAGE_BYTES);
        }
        int whole = com.google.common.primitives.Bytes.lastIndexOf(bytes, (byte) '\n') + 1;
        List<CoordinatorEvent> events = new String(bytes, 0, whole, UTF_8)
                .lines()
                .flatMap(line -> CoordinatorEvent.parse(line).stream())
                .filter(event -> query.job() == null || query.job().equals(event.job()))
                .toList();
        // A file is complete once the next exists, even if its last line is not.
        Long later = files.higherKey(file.getKey());
        boolean atEnd = bytes.length < PAGE_BYTES;
        return new Page(
                events,
                atEnd && later != null ? later : query.offset() + (whole == 0 && !atEnd ? PAGE_BYTES : whole),
                !atEnd || later != null,
                false);
    }
}
