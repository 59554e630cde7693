package dev.lockstep.client.artifacts;

import com.google.common.collect.Iterators;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.Owner;
import dev.lockstep.blobs.SetId;
import dev.lockstep.files.StoredFiles;
import dev.lockstep.holders.CopyCount;
import dev.lockstep.holders.OwnStores;
import dev.lockstep.holders.Owners;
import dev.lockstep.holders.Peer;
import dev.lockstep.holders.Peers;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.Revocations;
import dev.lockstep.job.state.TaskArtifacts;
import dev.lockstep.store.Bundles;
import dev.lockstep.store.Results;
import dev.lockstep.store.StoredArchive;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.IndexSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/**
 * Finds the successes of a finished job whose artifacts no registered agent and no store has whole. A holder that is
 * registered but does not answer is taken to have what it was given, so that a network fault throws no work away.
 */
public final class LostArtifacts {
    private final Tree tree;
    private final OwnStores own;
    private final Peers peers;

    /**
     * What a retry must take back first.
     *
     * @param requests those for followers before those for the phases that they follow
     * @param tasksByPhase how many tasks of each phase have lost their artifacts
     * @param lacksUploads whether the retry would need files that were sent with the job, and are lost too
     */
    public record Found(List<Request.Revoke> requests, Map<String, Integer> tasksByPhase, boolean lacksUploads) {
        public static final Found NONE = new Found(List.of(), Map.of(), false);
    }

    LostArtifacts(Tree tree, OwnStores own, Peers peers) {
        this.tree = tree;
        this.own = own;
        this.peers = peers;
    }

    public Found of(JobRecord job) {
        if (job.isStandIn() || !job.state().finished()) {
            return Found.NONE;
        }
        Revocations revocations = new Revocations(job, new StoredArchive(tree));
        List<PhaseRun> runs = revocations.runs().stream()
                .filter(run -> mayMatter(run) && revocations.applyTo(run))
                .toList();
        Map<RunId, BitSet> revoked = new HashMap<>();
        Map<String, Integer> counts = new LinkedHashMap<>();
        List<Request.Revoke> requests = new ArrayList<>();
        for (PhaseRun run : runs) {
            BitSet lost = run.counts().artifacts() == null || run.context().followsAbort() ? new BitSet() : lostIn(run);
            if (!lost.isEmpty()) {
                counts.put(run.phase(), lost.cardinality());
            }
            BitSet partners = revoked.getOrDefault(run.context().followed(), new BitSet());
            BitSet followers = partners.isEmpty() ? partners : succeededAmong(partners, run);
            followers.andNot(lost);
            requests.addAll(0, requestsFor(run, followers, "the task that it follows must run again"));
            requests.addAll(0, requestsFor(run, lost, "its artifacts were lost"));
            lost.or(followers);
            revoked.put(run.runId(), lost);
        }
        return new Found(requests, counts, lacksUploads(job, revocations.runs(), requests));
    }

    private static boolean mayMatter(PhaseRun run) {
        return run.counts().artifacts() != null || run.context().followed() != null;
    }

    private boolean lacksUploads(JobRecord job, List<PhaseRun> runs, List<Request.Revoke> revocations) {
        Bundles bundles = new Bundles(tree);
        String bundle = bundles.sentWith(job.header().bundle().token());
        Set<RunId> revoked = revocations.stream().map(Request.Revoke::run).collect(Collectors.toSet());
        for (String upload : uploadsNeeded(bundles.spec(job.header().bundle().token()), runs, revoked)) {
            Optional<StoredFiles> sent = bundles.shipped(bundle, upload)
                    .map(files -> new StoredFiles(Owners.of(tree).ofUpload(bundle, upload), files, upload));
            if (sent.isPresent()
                    && !lostAmong(sent.get().id().owner(), sent.stream().iterator(), set -> 0)
                            .isEmpty()) {
                return true;
            }
        }
        return false;
    }

    /** Every task needs large {@code files}; those of {@code each_file}, only a phase that has tasks left to run. */
    private static Set<String> uploadsNeeded(JobSpec spec, List<PhaseRun> runs, Set<RunId> revoked) {
        Map<String, PhaseRun> latest = new HashMap<>();
        runs.forEach(run -> latest.put(run.phase(), run));
        Set<String> needed = new TreeSet<>(spec.largeFiles() ? Set.of(Submission.LARGE_FILES) : Set.of());
        for (PhaseSpec phase : spec.phases()) {
            PhaseRun run = latest.get(phase.name());
            boolean hasTasksLeft =
                    run == null || run.counts().succeeded() < run.total() || revoked.contains(run.runId());
            if (hasTasksLeft && spec.origin(phase).onEachFile()) {
                needed.add(Submission.eachFileOf(spec.origin(phase).name()));
            }
        }
        return needed;
    }

    private BitSet succeededAmong(BitSet tasks, PhaseRun run) {
        BitSet succeeded = new BitSet();
        new Results(tree).artifacts(run, tasks.nextSetBit(0)).forEach(task -> succeeded.set(task.index()));
        succeeded.and(tasks);
        return succeeded;
    }

    private static List<Request.Revoke> requestsFor(PhaseRun run, BitSet tasks, String reason) {
        return tasks.stream()
                .boxed()
                .collect(Collectors.groupingBy(index -> index / Results.BUCKET_TASKS))
                .values()
                .stream()
                .map(bucket ->
                        new Request.Revoke(run.runId().job(), run.runId().firstOpening(), IndexSet.of(bucket), reason))
                .toList();
    }

    private BitSet lostIn(PhaseRun run) {
        Owners owners = Owners.of(tree);
        Iterator<TaskArtifacts> tasks =
                Iterators.filter(new Results(tree).artifacts(run, 0).iterator(), task -> task.files() != null);
        return lostAmong(
                owners.ofRun(run.context().job(), run.runId()),
                Iterators.transform(
                        tasks, task -> owners.artifacts(run.context().job(), run.runId(), run.phase(), task)),
                Owners::taskOf);
    }

    /** The numbers of those of an owner's sets that are lost. */
    private BitSet lostAmong(Owner owner, Iterator<StoredFiles> sets, ToIntFunction<SetId> numberOf) {
        BitSet lost = new BitSet();
        try (CopyCount count = new CopyCount(owner)) {
            Set<String> silent = new HashSet<>();
            boolean storesAnswered = countAll(count, silent);
            while (sets.hasNext()) {
                StoredFiles set = sets.next();
                FileSet files = set.summary();
                if (files.isInArtifactStore() ? storesAnswered : Collections.disjoint(files.holders(), silent)) {
                    count.expect(set);
                }
            }
            count.forEachExpected(copies ->
                    lost.set(numberOf.applyAsInt(copies.set()), copies.holders().isEmpty()));
            return lost;
        } catch (IOException e) {
            throw FileErrors.refusal("cannot count the copies of the job's artifacts", e);
        }
    }

    /** Adds the agents that did not answer to {@code silent}, and returns whether there are artifact stores and all did. */
    private boolean countAll(CopyCount count, Set<String> silent) throws IOException {
        if (own.shared() != null) {
            count.count(own.shared(), own.shared().name());
            return true;
        }
        Map<String, Boolean> stores = new HashMap<>();
        for (Peer peer : peers.current()) {
            if (!tryCounting(count, peer.disk())) {
                silent.add(peer.name());
            }
            peer.sharedStore()
                    .ifPresent(store -> stores.compute(
                            peer.info().artifactStore(),
                            (name, answered) -> Boolean.TRUE.equals(answered) || tryCounting(count, store)));
        }
        return !stores.isEmpty() && !stores.containsValue(false);
    }

    private static boolean tryCounting(CopyCount count, BlobStore store) {
        try {
            count.count(store, store.name());
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
