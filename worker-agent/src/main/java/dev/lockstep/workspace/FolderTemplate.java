package dev.lockstep.workspace;

import static java.util.Objects.requireNonNull;

import dev.lockstep.value.SizedContent;
import dev.lockstep.value.SpillBuffer;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * The content of a folder of which each running attempt gets a private copy. A shared folder would not do: permissions
 * do not stop a task that runs as root, and hard links share writes. A copy that is still unchanged is reused by the
 * next attempt. So a phase makes one copy per slot, and an attempt costs one {@code stat} for the folder and one for
 * each file.
 */
final class FolderTemplate {

    /** A copy is backdated by this much, so that a write changes its time even where file times are whole seconds. */
    private static final Duration BACKDATED = Duration.ofSeconds(10);

    private final Scratch scratch;
    private final String purpose;
    private final SpillBuffer content;
    private final Map<String, Range> files = new LinkedHashMap<>();
    private final Queue<Copy> spare = new ConcurrentLinkedQueue<>();
    private long end;
    private volatile boolean deleted;

    private record Range(long from, long to) {}

    /**
     * One copy.
     *
     * @param made the attributes of the folder and its files when the agent last wrote them
     */
    record Copy(Path folder, Map<Path, FileStamp> made) {}

    /** Creates an empty template. All files must be added before the first {@link #take}. */
    FolderTemplate(Scratch scratch, String purpose) {
        this.scratch = scratch;
        this.purpose = purpose;
        this.content = new SpillBuffer(() -> scratch.newPath(purpose));
    }

    /** The stream for the next file's content. Call {@link #endFile} afterwards to name the file. */
    OutputStream nextContent() {
        return content;
    }

    void endFile(String name) {
        files.putIfAbsent(name, new Range(end, content.size()));
        end = content.size();
    }

    Copy take() throws IOException {
        for (Copy used = spare.poll(); used != null; used = spare.poll()) {
            if (isUnchanged(used)) {
                return used;
            }
            Folders.delete(used.folder());
        }
        Path folder = Files.createDirectory(scratch.newPath(purpose));
        try {
            FileTime past = backdatedTime();
            for (Map.Entry<String, Range> file : files.entrySet()) {
                Path path = folder.resolve(file.getKey());
                try (OutputStream out = Files.newOutputStream(path)) {
                    content.open(file.getValue().from(), file.getValue().to()).transferTo(out);
                }
                Files.setLastModifiedTime(path, past);
            }
            Files.setLastModifiedTime(folder, past);
            return new Copy(folder, stamps(folder));
        } catch (IOException e) {
            Folders.delete(folder);
            throw e;
        }
    }

    /**
     * Gives one file of a copy other content, which it keeps when the copy is reused. The copy is deleted if that fails.
     */
    void overwrite(Copy copy, String name, SizedContent content) throws IOException {
        Path file = copy.folder().resolve(name);
        if (content.size() == 0 && requireNonNull(copy.made().get(file)).isEmpty()) {
            return;
        }
        try {
            // Creating a file is slow, and ext4 flushes one that is written after it was truncated to nothing.
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
                content.writer().writeTo(Channels.newOutputStream(channel));
                channel.truncate(content.size());
            }
            Files.setLastModifiedTime(file, backdatedTime());
            copy.made().put(file, FileStamp.of(file));
        } catch (IOException | RuntimeException e) {
            Folders.delete(copy.folder());
            throw e;
        }
    }

    private static FileTime backdatedTime() {
        return FileTime.from(Instant.now().minus(BACKDATED));
    }

    /** Returns a copy for reuse. The attempt's processes must have ended. */
    void release(Copy copy) {
        spare.add(copy);
        if (deleted) {
            delete();
        }
    }

    private static boolean isUnchanged(Copy copy) {
        return copy.made().entrySet().stream().allMatch(made -> made.getValue().matches(made.getKey()));
    }

    private Map<Path, FileStamp> stamps(Path folder) throws IOException {
        Map<Path, FileStamp> all = new HashMap<>();
        all.put(folder, FileStamp.of(folder));
        for (String name : files.keySet()) {
            Path file = folder.resolve(name);
            all.put(file, FileStamp.of(file));
        }
        return all;
    }

    void delete() {
        deleted = true;
        content.discard();
        for (Copy used = spare.poll(); used != null; used = spare.poll()) {
            Folders.delete(used.folder());
        }
    }
}
