package dev.lockstep.artifacts;

import static java.util.Objects.requireNonNull;

import dev.lockstep.files.Download;
import dev.lockstep.files.Manifest;
import dev.lockstep.files.ParallelSteps;
import dev.lockstep.files.StoredFiles;
import dev.lockstep.files.TargetFolder;
import dev.lockstep.files.Transfer;
import dev.lockstep.holders.Owners;
import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.definition.Task;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskArtifacts;
import dev.lockstep.store.Bundles;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Results;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.SpillBuffer;
import dev.lockstep.workspace.PrivateFiles;
import dev.lockstep.workspace.ReadyPhase;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.TaskFailureException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The stored files that the tasks of one open phase read, and the fetching of those that one attempt needs. */
public final class PhaseDownloads {
    private final FileMover mover;
    private final Tree tree;
    private final PhaseContext context;
    private final ReadyPhase phase;
    private final Scratch scratch;
    private final Map<String, ArtifactList> inputs = new LinkedHashMap<>();
    private @Nullable StoredFiles largeFiles;
    private @Nullable StoredFiles eachFile;
    private @Nullable ArtifactList itemFiles;

    /** Tasks start in order, so the next one's file is usually in the same set. */
    private volatile @Nullable Manifest latest;

    private PhaseDownloads(FileMover mover, Tree tree, PhaseContext context, ReadyPhase phase, Scratch scratch) {
        this.mover = mover;
        this.tree = tree;
        this.context = context;
        this.phase = phase;
        this.scratch = scratch;
    }

    static PhaseDownloads of(FileMover mover, Tree tree, PhaseContext context, ReadyPhase phase, Scratch scratch)
            throws IOException, TaskFailureException {
        PhaseDownloads downloads = new PhaseDownloads(mover, tree, context, phase, scratch);
        try {
            downloads.locate();
            return downloads;
        } catch (IOException | TaskFailureException | RuntimeException e) {
            downloads.discard();
            throw e;
        }
    }

    private void locate() throws IOException, TaskFailureException {
        PhaseSpec origin = phase.tasks().origin();
        if (phase.job().largeFiles() && !mover.isLocal()) {
            largeFiles = shipped(Submission.LARGE_FILES, "the job's 'files'");
        }
        if (origin.onEachFile() && !mover.isLocal()) {
            eachFile = shipped(Submission.eachFileOf(origin.name()), "the files of 'each_file'");
        }
        if (origin.fanOut() instanceof FanOut.FilesFrom from) {
            itemFiles = artifactsOf(from.phase(), true);
        }
        for (String input : phase.spec().inputs()) {
            if (phase.artifactSources().contains(input)) {
                inputs.put(input, artifactsOf(input, false));
            }
        }
    }

    private StoredFiles shipped(String upload, String origin) throws TaskFailureException {
        String bundle = new Bundles(tree).sentWith(context.job().bundle().token());
        FileSet files = new Bundles(tree)
                .shipped(bundle, upload)
                .orElseThrow(() -> new TaskFailureException(origin + " were not sent with the job"));
        return new StoredFiles(mover.owners().ofUpload(bundle, upload), files, origin);
    }

    private ArtifactList artifactsOf(String source, boolean byFile) throws IOException {
        Optional<PhaseRun> run =
                Optional.ofNullable(context.sources().get(source)).flatMap(new Jobs(tree)::storedRun);
        Owners owners = mover.owners();
        return ArtifactList.read(
                run.map(ended -> new Results(tree).artifacts(ended, 0)).orElseGet(Stream::empty),
                byFile,
                task -> owners.artifacts(context.job(), run.orElseThrow().runId(), source, task),
                new SpillBuffer(() -> scratch.newPath("artifact-list")));
    }

    /** Whether its attempts fetch nothing. */
    public boolean isEmpty() {
        return largeFiles == null
                && eachFile == null
                && itemFiles == null
                && phase.artifactSources().isEmpty();
    }

    /** Whether an attempt reads the artifacts of its partner. */
    public boolean needsPartner() {
        return phase.spec().followed().filter(phase.artifactSources()::contains).isPresent();
    }

    /** The task of this index. With {@code each_file_from} its item is its file's name, until that has been fetched. */
    public Task task(int index, Transfer transfer) throws IOException {
        if (itemFiles == null) {
            return phase.task(index);
        }
        ArtifactList.FileInSet file = itemFiles.file(phase.tasks().itemOf(index));
        return phase.tasks()
                .task(
                        index,
                        Bytes.of(manifestOf(file.set(), transfer)
                                .file(file.number(), transfer)
                                .name()));
    }

    /**
     * Fetches all that an attempt reads, and returns its task with the item that its command gets.
     *
     * @param partner null unless {@link #needsPartner}
     */
    public Task fetch(Task task, int index, @Nullable TaskArtifacts partner, PrivateFiles files, Transfer transfer)
            throws IOException {
        StoredFiles large = largeFiles;
        if (large != null) {
            phase.folder()
                    .addLargeFiles(
                            context.job(),
                            transfer::report,
                            work -> fetchAll(large, TargetFolder.inUse(work), transfer));
        }
        StoredFiles sent = eachFile;
        if (sent != null) {
            phase.folder()
                    .provide(
                            context.job(),
                            requireNonNull(task.item()).text(),
                            transfer::report,
                            work -> fetchOne(
                                    new ArtifactList.FileInSet(
                                            sent, phase.tasks().itemOf(index)),
                                    TargetFolder.inUse(work),
                                    transfer));
        }
        for (Map.Entry<String, ArtifactList> input : inputs.entrySet()) {
            files.fillArtifactsOf(
                    input.getKey(), context.count() > 1, folder -> fetchByTask(input.getValue(), folder, transfer));
        }
        if (partner != null) {
            String followed = phase.spec().followed().orElseThrow();
            files.fillArtifactsOf(followed, false, folder -> {
                if (partner.files() != null) {
                    fetchAll(
                            mover.owners()
                                    .artifacts(context.job(), requireNonNull(context.followed()), followed, partner),
                            TargetFolder.fresh(folder),
                            transfer);
                }
            });
        }
        if (itemFiles == null) {
            return task;
        }
        Path folder = files.newFolder(scratch.newPath("item"));
        fetchOne(itemFiles.file(phase.tasks().itemOf(index)), TargetFolder.fresh(folder), transfer);
        return task.withItem(Bytes.of(
                TargetFolder.resolve(folder, requireNonNull(task.item()).text()).toString()));
    }

    private void fetchAll(StoredFiles set, TargetFolder folder, Transfer transfer) throws IOException {
        mover.fetch(set.summary().bytes(), source -> {
            transfer.expect(set.summary().bytes());
            try (Download download = new Download(folder, source, transfer)) {
                download.add(Manifest.load(set, source, transfer), "", file -> true);
                download.finish();
            }
        });
    }

    private void fetchOne(ArtifactList.FileInSet file, TargetFolder folder, Transfer transfer) throws IOException {
        Manifest manifest = manifestOf(file.set(), transfer);
        long bytes = manifest.file(file.number(), transfer).size();
        mover.fetch(bytes, source -> {
            transfer.expect(bytes);
            try (Download download = new Download(folder, source, transfer)) {
                download.addFile(manifest, file.number());
                download.finish();
            }
        });
    }

    private void fetchByTask(ArtifactList tasks, Path into, Transfer transfer) throws IOException {
        TargetFolder folder = TargetFolder.fresh(into);
        mover.fetch(tasks.bytes(), source -> {
            transfer.expect(tasks.bytes());
            try (Download download = new Download(folder, source, transfer);
                    ParallelSteps manifests = new ParallelSteps(transfer)) {
                for (int position = 0; position < tasks.size(); position++) {
                    TaskArtifacts task = tasks.get(position);
                    folder.makeFolder(Integer.toString(task.index()));
                    if (task.files() != null) {
                        StoredFiles set = tasks.filesOf(task);
                        manifests.add(
                                0,
                                () -> Manifest.root(set, source),
                                root -> download.add(
                                        new Manifest(set, root, source), task.index() + "/", file -> true));
                    }
                }
                manifests.finish();
                download.finish();
            }
        });
    }

    private Manifest manifestOf(StoredFiles set, Transfer transfer) throws IOException {
        Manifest manifest = latest;
        if (manifest == null || !manifest.files().id().equals(set.id())) {
            manifest = Manifest.load(set, mover::cached, transfer);
            latest = manifest;
        }
        return manifest;
    }

    public void discard() {
        inputs.values().forEach(ArtifactList::discard);
        if (itemFiles != null) {
            itemFiles.discard();
        }
    }
}
