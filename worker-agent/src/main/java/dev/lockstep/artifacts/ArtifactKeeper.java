package dev.lockstep.artifacts;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.FolderBlobStore;
import dev.lockstep.blobs.SetId;
import dev.lockstep.blobs.StoreFullException;
import dev.lockstep.files.FileSetWriter;
import dev.lockstep.files.Transfer;
import dev.lockstep.holders.EagerCopy;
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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Stores the artifacts of one attempt that has succeeded: in the artifact store, or else on the disks of two agents, of
 * which this is one if it has room. When that fails it tries again for as long as the attempt ran, since running it again
 * would take no less.
 */
public final class ArtifactKeeper {
    /** Long enough for the registration of an agent that has died to expire, if its timeout is the default. */
    private static final Duration LEAST_PATIENCE = Duration.ofSeconds(45);

    private static final String ONE_COPY = "its artifacts have no second copy, because no other agent was registered";

    private final FileMover mover;
    private final Scratch scratch;
    private final AttemptTransfer observer;
    private final Duration ranFor;
    private final BooleanSupplier cutOff;
    private long startedAt = System.nanoTime();

    /** Why the latest try failed at each place that it asked, and whether all of those lack room. */
    private final Set<String> problems = new LinkedHashSet<>();

    private boolean allFull;

    /** A store that has a set, and the name of its agent, unless it is the artifact store. */
    private record Place(BlobStore store, @Nullable String agent) {}

    /** {@code second} is the agent that has taken a copy meanwhile, if one has. */
    private record FirstCopy(FileSet files, Place place, Optional<String> second) {}

    private interface Try<T> {
        Optional<T> run() throws IOException;
    }

    /** The time for which the worker is {@code cutOff} does not count, since the attempt then has its grace. */
    public ArtifactKeeper(
            FileMover mover, Scratch scratch, AttemptTransfer observer, Duration ranFor, BooleanSupplier cutOff) {
        this.cutOff = cutOff;
        this.mover = mover;
        this.scratch = scratch;
        this.observer = observer;
        this.ranFor = ranFor;
    }

    /** Returns the outcome with the folder's content. */
    public Outcome keep(Outcome success, PhaseContext context, Path folder) throws IOException, TaskFailureException {
        SetId set = mover.owners()
                .ofAttempt(
                        context.job(),
                        context.runId(),
                        success.index(),
                        success.task().attempt());
        try (FileNames names = new FileNames(folder, new SpillBuffer(() -> scratch.newPath("names")))) {
            ArtifactScan.addAll(folder, names, observer.begin("listing artifacts"));
            return names.isEmpty() ? success : store(success, folder, names, set);
        } catch (RefusedException e) {
            throw new TaskFailureException("its artifacts cannot be kept: " + e.getMessage());
        }
    }

    private Outcome store(Outcome success, Path folder, FileNames names, SetId set)
            throws IOException, TaskFailureException {
        try {
            FirstCopy first = persist("cannot store its artifacts", () -> writeFirstCopy(folder, names, set));
            String agent = first.place().agent();
            if (agent == null) {
                return success.withArtifacts(first.files());
            }
            List<String> holders = first.second().isPresent()
                    ? List.of(agent, first.second().get())
                    : persist(
                            "no second agent took a copy of its artifacts",
                            () -> copy(set, names.bytes(), first.place().store(), agent));
            Outcome kept = success.withArtifacts(first.files().withHolders(holders));
            return holders.size() == 1 ? kept.withWarning(ONE_COPY) : kept;
        } catch (IOException | TaskFailureException | RuntimeException e) {
            // What other stores have of the set goes with the job.
            disk().delete(set);
            throw e;
        } finally {
            mover.track(set.owner());
        }
    }

    /** A full disk is an answer, so it is not given the time that silence is. */
    private <T> T persist(String failure, Try<T> step) throws IOException, TaskFailureException {
        while (true) {
            problems.clear();
            allFull = true;
            Optional<T> done = step.run();
            if (done.isPresent()) {
                return done.get();
            }
            String reason = failure + ": " + Text.some(List.copyOf(problems));
            startedAt = cutOff.getAsBoolean() ? System.nanoTime() : startedAt;
            Duration patience = allFull ? ranFor : Comparators.max(ranFor, LEAST_PATIENCE);
            if (System.nanoTime() - startedAt >= patience.toNanos()) {
                throw new TaskFailureException(reason);
            }
            observer.pause(reason);
        }
    }

    private Optional<FirstCopy> writeFirstCopy(Path folder, FileNames names, SetId set) {
        Function<Place, Optional<FirstCopy>> writeTo = place -> write(folder, names, set, place);
        BlobStore shared = mover.own().shared();
        if (shared != null) {
            return writeTo.apply(new Place(shared, null));
        }
        Place own = new Place(disk(), disk().name());
        return writeTo.apply(own)
                .or(() -> mover.freeCache() ? writeTo.apply(own) : Optional.empty())
                .or(() -> mover.peers().forCopy(mover.peers().current(), set.key(), Set.of(disk().name())).stream()
                        .flatMap(peer -> writeTo.apply(new Place(peer.disk(), peer.name())).stream())
                        .findFirst());
    }

    private Optional<FirstCopy> write(Path folder, FileNames names, SetId set, Place place) {
        BlobStore store = place.store();
        try {
            store.requireRoom(names.bytes());
            Transfer transfer = observer.begin("storing artifacts");
            transfer.expect(names.bytes());
            if (place.agent() == null) {
                FileSet files = FileSetWriter.write(folder, names.sorted(), blob -> store.put(set, blob), transfer);
                return Optional.of(new FirstCopy(files, place, Optional.empty()));
            }
            try (EagerCopy copy = new EagerCopy(mover.peers(), set, names.bytes(), store, place.agent(), transfer)) {
                return Optional.of(new FirstCopy(
                        FileSetWriter.write(folder, names.sorted(), copy, transfer), place, copy.finish()));
            }
        } catch (IOException e) {
            problems.add(Text.printable(store.name()) + ": " + FileErrors.reason(e));
            allFull &= e instanceof StoreFullException;
            Replication.discardIfFull(store, set, e);
            return Optional.empty();
        }
    }

    /** Returns the holders, unless there are other agents and none took a copy. */
    private Optional<List<String>> copy(SetId set, long bytes, BlobStore source, String agent) throws IOException {
        Transfer transfer = observer.begin("copying artifacts to a second agent");
        transfer.expect(bytes);
        Replication.Result copy = new Replication(mover.peers(), transfer).copy(set, source, agent, Set.of());
        problems.addAll(copy.problems());
        allFull = copy.allFull();
        if (copy.holder().isEmpty() && problems.isEmpty() && mover.peers().isStale()) {
            problems.add("it cannot ask ZooKeeper for other agents");
            allFull = false;
        }
        return copy.holder()
                .map(second -> List.of(agent, second))
                .or(() -> problems.isEmpty() ? Optional.of(List.of(agent)) : Optional.empty());
    }

    private FolderBlobStore disk() {
        return requireNonNull(mover.own().disk());
    }
}
