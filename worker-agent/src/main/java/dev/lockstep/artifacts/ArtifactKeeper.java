package dev.lockstep.artifacts;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.FolderBlobStore;
import dev.lockstep.blobs.SetId;
import dev.lockstep.blobs.StoreFullException;
import dev.lockstep.files.FileSetWriter;
import dev.lockstep.files.Transfer;
import dev.lockstep.holders.Replication;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.FileNames;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.SpillBuffer;
import dev.lockstep.value.Text;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.TaskFailureException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/**
 * Stores the artifacts of one attempt that has succeeded: in the artifact store, or else on this agent's disk and that of
 * another. When that fails it tries again for as long as the attempt ran, since running it again would take no less.
 */
public final class ArtifactKeeper {
    /** Long enough for the registration of an agent that has died to expire, if its timeout is the default. */
    private static final Duration LEAST_PATIENCE = Duration.ofSeconds(45);

    private static final String ONE_COPY = "its artifacts have no second copy, because no other agent was registered";

    private final FileMover mover;
    private final Scratch scratch;
    private final AttemptTransfer observer;
    private final Duration ranFor;
    private final long startedAt = System.nanoTime();

    public ArtifactKeeper(FileMover mover, Scratch scratch, AttemptTransfer observer, Duration ranFor) {
        this.mover = mover;
        this.scratch = scratch;
        this.observer = observer;
        this.ranFor = ranFor;
    }

    /**
     * Returns the outcome with the folder's content, or as a loss if this worker cannot store that.
     *
     * @throws TaskFailureException if the content cannot be kept, or no other agent takes a copy
     */
    public Outcome keep(Outcome success, PhaseContext context, Path folder) throws TaskFailureException {
        SetId set = mover.owners()
                .ofAttempt(
                        context.job(),
                        context.runId(),
                        success.index(),
                        success.task().attempt());
        BlobStore store = requireNonNullElse(mover.own().shared(), disk());
        boolean kept = false;
        try (FileNames names = new FileNames(folder, new SpillBuffer(() -> scratch.newPath("names")))) {
            ArtifactScan.addAll(folder, names, observer.begin("listing artifacts"));
            kept = names.isEmpty();
            if (kept) {
                return success;
            }
            FileSet files = write(folder, names, store, set);
            Outcome outcome =
                    mover.own().shared() != null ? success.withArtifacts(files) : withSecondCopy(success, files, set);
            kept = true;
            return outcome;
        } catch (RefusedException e) {
            throw new TaskFailureException("its artifacts cannot be kept: " + e.getMessage());
        } catch (IOException e) {
            String place = mover.own().shared() == null ? "" : " in " + store.name();
            return success.failedBy(
                    Outcome.Kind.LOST,
                    new Outcome.Failure(
                            null,
                            "its worker could not store its artifacts" + place + " (" + FileErrors.reason(e) + ")",
                            null));
        } finally {
            if (!kept) {
                discard(set);
            }
            mover.track(set.owner());
        }
    }

    private FileSet write(Path folder, FileNames names, BlobStore store, SetId set) throws IOException {
        while (true) {
            try {
                if (store instanceof FolderBlobStore onDisk) {
                    onDisk.requireRoom(names.bytes());
                }
                Transfer transfer = observer.begin("storing artifacts");
                transfer.expect(names.bytes());
                return FileSetWriter.write(folder, names.sorted(), blob -> store.put(set, blob), transfer);
            } catch (IOException e) {
                boolean full = e instanceof StoreFullException;
                discard(set);
                if (!(full && mover.freeCache())
                        && !awaitNextTry(full, "cannot store its artifacts: " + FileErrors.reason(e))) {
                    throw e;
                }
            }
        }
    }

    private Outcome withSecondCopy(Outcome success, FileSet files, SetId set) throws IOException, TaskFailureException {
        String self = disk().name();
        while (true) {
            Replication.Result copy = new Replication(
                            mover.peers(), observer.begin("copying artifacts to a second agent"))
                    .copy(set, disk(), self, Set.of());
            if (copy.holder().isPresent()) {
                return success.withArtifacts(
                        files.withHolders(List.of(self, copy.holder().get())));
            }
            if (copy.problems().isEmpty()) {
                return success.withArtifacts(files.withHolders(List.of(self))).withWarning(ONE_COPY);
            }
            String problem = "no other agent took a copy of its artifacts: " + Text.some(copy.problems());
            if (!awaitNextTry(copy.allFull(), problem)) {
                throw new TaskFailureException(problem);
            }
        }
    }

    /** Returns false if the time is up. A full disk is an answer, so it is not given the time that silence is. */
    private boolean awaitNextTry(boolean full, String problem) {
        Duration patience = full ? ranFor : Comparators.max(ranFor, LEAST_PATIENCE);
        if (System.nanoTime() - startedAt >= patience.toNanos()) {
            return false;
        }
        observer.pause(problem);
        return true;
    }

    /** Frees this agent's disk. What others have of the set goes with the job. */
    private void discard(SetId set) {
        try {
            disk().delete(set);
        } catch (IOException e) {
            // Then that goes with the job too.
        }
    }

    private FolderBlobStore disk() {
        return requireNonNull(mover.own().disk());
    }
}
