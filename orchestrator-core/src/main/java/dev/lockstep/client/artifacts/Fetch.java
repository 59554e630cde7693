package dev.lockstep.client.artifacts;

import dev.lockstep.files.Download;
import dev.lockstep.files.Manifest;
import dev.lockstep.files.ParallelSteps;
import dev.lockstep.files.TargetFolder;
import dev.lockstep.files.Transfer;
import dev.lockstep.job.state.TaskArtifacts;
import dev.lockstep.store.Codec;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.SpillBuffer;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;

/**
 * Copies a phase's artifacts into a folder. It first reads every task's list of files and compares them, with each other
 * and with the folder, so that a conflict is refused before anything is written.
 */
public final class Fetch {
    private final PhaseArtifacts artifacts;
    private final Path folder;
    private final boolean byTask;
    private final Transfer transfer;

    /** Each task with the root of its manifest, so that both passes see the same tasks of a phase that still runs. */
    private final SpillBuffer spool = SpillBuffer.temporary();

    private int tasksListed;

    /**
     * What was fetched.
     *
     * @param files how many were written, and {@code bytes} their size
     * @param unchanged how many the folder had already
     */
    public record Result(String folder, long files, long bytes, long unchanged) {}

    private Fetch(PhaseArtifacts artifacts, Path folder, boolean byTask, Transfer transfer) {
        this.artifacts = artifacts;
        this.folder = folder;
        this.byTask = byTask;
        this.transfer = transfer;
    }

    /**
     * Fetches the artifacts.
     *
     * @param byTask whether each task's files go into a folder named by its index
     * @param force whether a different file that is there already is replaced
     */
    public static Result run(
            PhaseArtifacts artifacts, Path folder, boolean byTask, boolean force, Transfer.Observer observer)
            throws IOException {
        Fetch fetch = new Fetch(artifacts, folder, byTask, observer.begin("fetching"));
        try (FetchPlan plan = new FetchPlan(folder, force, fetch.transfer)) {
            fetch.readLists(plan);
            Result result = plan.decide();
            fetch.transfer.expect(result.bytes());
            fetch.download(plan);
            return result;
        } finally {
            fetch.spool.discard();
        }
    }

    private void readLists(FetchPlan plan) throws IOException {
        DataOutputStream out = new DataOutputStream(spool);
        try (ParallelSteps steps = new ParallelSteps(transfer)) {
            for (Iterator<TaskArtifacts> tasks = artifacts.tasks(0); tasks.hasNext(); ) {
                TaskArtifacts task = tasks.next();
                steps.add(
                        0,
                        () -> task.files() == null
                                ? new byte[0]
                                : Manifest.root(artifacts.filesOf(task), artifacts.source()),
                        root -> {
                            writeField(Codec.encode(task).array(), out);
                            writeField(root, out);
                            tasksListed++;
                            if (byTask) {
                                plan.addFolder(Integer.toString(task.index()), task.index());
                            }
                            if (task.files() != null) {
                                plan.add(task.index(), prefixOf(task), manifest(task, root));
                            }
                        });
            }
            steps.finish();
        }
    }

    private static void writeField(byte[] field, DataOutputStream out) throws IOException {
        out.writeInt(field.length);
        out.write(field);
    }

    private void download(FetchPlan plan) throws IOException {
        DataInputStream in = new DataInputStream(spool.open(0, spool.size()));
        TargetFolder target = TargetFolder.inUse(folder);
        try (Download download = new Download(target, artifacts.source(), transfer)) {
            int filesBefore = 0;
            for (int left = tasksListed; left > 0; left--) {
                TaskArtifacts task = Codec.decode(Bytes.wrap(in.readNBytes(in.readInt())), TaskArtifacts.class);
                byte[] root = in.readNBytes(in.readInt());
                if (byTask) {
                    target.makeFolder(Integer.toString(task.index()));
                }
                if (task.files() != null) {
                    int first = filesBefore;
                    download.add(manifest(task, root), prefixOf(task), file -> plan.wants(first + file));
                    filesBefore += task.files().files();
                }
            }
            download.finish();
        }
    }

    private Manifest manifest(TaskArtifacts task, byte[] root) throws IOException {
        return new Manifest(artifacts.filesOf(task), root, artifacts.source());
    }

    private String prefixOf(TaskArtifacts task) {
        return byTask ? task.index() + "/" : "";
    }
}
