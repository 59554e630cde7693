package dev.lockstep.workspace;

import dev.lockstep.value.SpillBuffer;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * The files of a folder of which each running attempt gets a copy of its own. Permissions would not stop a task that
 * runs as root, and a hard link shares writes. A copy that is found unchanged serves the next attempt, so a phase
 * makes one copy a slot, and an attempt costs one {@code stat} for the folder and one for each file.
 */
final class FolderTemplate {

    /** A copy is dated this far back, so that a write changes its time even on a file system that counts in seconds. */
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
     * @param made the attributes of the folder and its files when they were made
     */
    record Copy(Path folder, Map<Path, FileStamp> made) {}

    /** It has no files at first. All are added before the first {@link #take}. */
    FolderTemplate(Scratch scratch, String purpose) {
        this.scratch = scratch;
        this.purpose = purpose;
        this.content = new SpillBuffer(() -> scratch.newPath(purpose));
    }

    /** Takes the content of the file that {@link #endFile} names next. */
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
            FileTime past = FileTime.from(Instant.now().minus(BACKDATED));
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

    /** Takes back the copy of an attempt whose processes are gone. */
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
