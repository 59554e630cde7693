package dev.lockstep.artifacts;

import dev.lockstep.files.StoredFiles;
import dev.lockstep.job.state.TaskArtifacts;
import dev.lockstep.store.Codec;
import dev.lockstep.value.Items;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.SpillBuffer;
import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The successful tasks of an ended run with their artifacts, in a buffer, since they may be millions. */
final class ArtifactList {
    private final Items tasks;
    private final Function<TaskArtifacts, StoredFiles> locate;
    private final long bytes;

    /** For each task, how many files those before it have. */
    private final int[] filesBefore;

    private ArtifactList(Items tasks, Function<TaskArtifacts, StoredFiles> locate, long bytes, int[] filesBefore) {
        this.tasks = tasks;
        this.locate = locate;
        this.bytes = bytes;
        this.filesBefore = filesBefore;
    }

    /** A file, by its number in its task's set. */
    record FileInSet(StoredFiles set, int number) {}

    /**
     * Reads the list. The result owns the buffer.
     *
     * @param byFile whether it is for {@link #file}, and so leaves out the tasks that have none
     */
    static ArtifactList read(
            Stream<TaskArtifacts> stored,
            boolean byFile,
            Function<TaskArtifacts, StoredFiles> locate,
            SpillBuffer buffer)
            throws IOException {
        IntStream.Builder filesBefore = IntStream.builder();
        int files = 0;
        long bytes = 0;
        try {
            for (Iterator<TaskArtifacts> each = stored.iterator(); each.hasNext(); ) {
                TaskArtifacts task = each.next();
                int own = task.files() == null ? 0 : task.files().files();
                if (!byFile || own > 0) {
                    buffer.write(Codec.encode(task).array());
                    buffer.write('\n');
                    bytes += task.files() == null ? 0 : task.files().bytes();
                }
                if (byFile && own > 0) {
                    filesBefore.add(files);
                    files += own;
                }
            }
            return new ArtifactList(
                    new Items(buffer, '\n'), locate, bytes, filesBefore.build().toArray());
        } catch (IOException | RuntimeException e) {
            buffer.discard();
            throw e;
        }
    }

    int size() {
        return tasks.size();
    }

    long bytes() {
        return bytes;
    }

    TaskArtifacts get(int position) {
        return Codec.decode(tasks.get(position), TaskArtifacts.class);
    }

    StoredFiles filesOf(TaskArtifacts task) {
        return locate.apply(task);
    }

    /** The file of this number, counted through all tasks. */
    FileInSet file(int number) {
        int found = Arrays.binarySearch(filesBefore, number);
        int position = found >= 0 ? found : -found - 2;
        if (position < 0) {
            throw new RefusedException("the artifacts that its items are made of are no longer stored");
        }
        return new FileInSet(filesOf(get(position)), number - filesBefore[position]);
    }

    void discard() {
        tasks.discard();
    }
}
