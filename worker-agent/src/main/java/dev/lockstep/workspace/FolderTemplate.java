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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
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

    private final Scratch scratch;
    private final String purpose;
    private final SpillBuffer content;
    private final Map<String, Range> files = new LinkedHashMap<>();
    private final List<String> subfolders = new ArrayList<>();
    private final Queue<Copy> spare = new ConcurrentLinkedQueue<>();
    private long end;
    private volatile boolean deleted;

    private record Range(long from, long to) {}

    /**
     * One copy.
     *
     * @param made the attributes of the folder and its files when the agent last wrote them
     * @param filled by name, the subfolders whose content the next attempt can use if it is unchanged
     */
    record Copy(Path folder, Map<Path, FileStamp> made, Map<String, TreeStamp> filled) {}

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

    /** Adds an empty folder, for {@link #fill}. */
    void addSubfolder(String name) {
        subfolders.add(name);
    }

    /** Gives a subfolder of a copy its content, unless it is to be the same each time and nobody has changed it. */
    static void fill(Copy copy, String name, boolean sameEachTime, FolderFiller filler) throws IOException {
        Path folder = copy.folder().resolve(name);
        TreeStamp stamp = copy.filled().get(name);
        if (stamp != null && stamp.matches(folder)) {
            return;
        }
        copy.filled().remove(name);
        Folders.deleteContent(folder);
        try {
            filler.fill(folder);
        } catch (IOException | RuntimeException e) {
            Folders.deleteContent(folder);
            throw e;
        }
        if (sameEachTime) {
            copy.filled().put(name, TreeStamp.seal(folder));
        }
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
            Map<Path, FileStamp> made = new HashMap<>();
            for (Map.Entry<String, Range> file : files.entrySet()) {
                Path path = folder.resolve(file.getKey());
                try (OutputStream out = Files.newOutputStream(path)) {
                    content.open(file.getValue().from(), file.getValue().to()).transferTo(out);
                }
                made.put(path, FileStamp.backdated(path));
            }
            for (String name : subfolders) {
                Files.createDirectory(folder.resolve(name));
            }
            made.put(folder, FileStamp.backdated(folder));
            return new Copy(folder, made, new HashMap<>());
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
            copy.made().put(file, FileStamp.backdated(file));
        } catch (IOException | RuntimeException e) {
            Folders.delete(copy.folder());
            throw e;
        }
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

    void delete() {
        deleted = true;
        content.discard();
        for (Copy used = spare.poll(); used != null; used = spare.poll()) {
            Folders.delete(used.folder());
        }
    }
}
