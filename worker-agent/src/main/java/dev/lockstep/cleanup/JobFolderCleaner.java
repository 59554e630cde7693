package dev.lockstep.cleanup;

import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.store.ClusterIdentity;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.FileErrors;
import dev.lockstep.workspace.FolderOwnership;
import dev.lockstep.workspace.JobFolderName;
import dev.lockstep.workspace.JobFolders;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the folders of deleted jobs, both of those deleted while it watches and of those deleted while it did not. It
 * keeps the folders of other clusters, and of jobs that this cluster lost when it was restored from a backup.
 */
public final class JobFolderCleaner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(JobFolderCleaner.class);

    private final Tree tree;
    private final Jobs jobs;
    private final JobFolders folders;
    private final Executor threads;
    private final ChangedPaths changes;

    /** The names of the job folders on this agent, by the path of the znode for their job's id. */
    private final Map<String, String> tracked = new ConcurrentHashMap<>();

    private final Set<String> toCheck = ConcurrentHashMap.newKeySet();

    private final AtomicBoolean scheduled = new AtomicBoolean();

    /** The folders whose job was seen in this session, and which are not yet recorded as this cluster's. */
    private final Set<String> unclaimed = ConcurrentHashMap.newKeySet();

    /** The folders whose job was seen to be deleted. */
    private final Set<String> deleted = ConcurrentHashMap.newKeySet();

    private @Nullable FolderOwnership ownership;

    public JobFolderCleaner(Tree tree, JobFolders folders, Executor threads) {
        this.tree = tree;
        this.jobs = new Jobs(tree);
        this.folders = folders;
        this.threads = threads;
        this.changes = new ChangedPaths(tree, List.of(Layout.IDS), this::recordDeletion, this::scheduleCleanUp);
    }

    /** Starts to watch for deleted jobs, and checks every folder once. */
    public void start() {
        changes.start();
        scheduleCleanUp();
    }

    /** Starts to track a job whose folder may now exist. It also handles a job that was deleted just before. */
    public void track(JobHeader job) {
        if (!job.folder().equals(tracked.put(idNode(job), job.folder()))) {
            unclaimed.add(job.folder());
            toCheck.add(job.folder());
            scheduleCleanUp();
        }
    }

    /** The folder is looked up when the event arrives, since a new job may reuse the id before the next sweep. */
    private boolean recordDeletion(String path, Tree.Change change) {
        String folder = change == Tree.Change.DELETED ? tracked.remove(path) : null;
        if (folder != null) {
            deleted.add(folder);
            toCheck.add(folder);
        }
        return folder != null;
    }

    @Override
    public void close() {
        changes.close();
    }

    private void scheduleCleanUp() {
        if (!scheduled.getAndSet(true)) {
            threads.execute(this::cleanUp);
        }
    }

    private synchronized void cleanUp() {
        scheduled.set(false);
        try {
            if (ownership == null) {
                ownership = ClusterIdentity.read(tree)
                        .map(cluster -> folders.ownership(cluster.id()))
                        .orElse(null);
            }
            if (ownership != null) {
                cleanUp(ownership);
            }
        } catch (UnreachableException | FencedException e) {
            LOG.debug("the clean-up waits for the next connection", e);
        } catch (IOException e) {
            LOG.warn("cannot list the folders of jobs: {}", FileErrors.describe(e));
        }
    }

    private void cleanUp(FolderOwnership owner) throws IOException {
        if (changes.take().isEmpty()) {
            // Without a sync, a job that a lagging server does not have yet would look deleted.
            tree.sync();
            toCheck.addAll(folders.names());
            toCheck.addAll(owner.owned());
        }
        for (String folder : List.copyOf(toCheck)) {
            toCheck.remove(folder);
            check(folder, owner);
        }
    }

    private void check(String folder, FolderOwnership owner) throws IOException {
        JobFolderName name = JobFolderName.parse(folder);
        if (unclaimed.remove(folder)) {
            claim(folder, owner);
        }
        Optional<JobRecord> job = jobs.read(name.number());
        // A damaged record does not name its folder, so any folder of this cluster with its number is kept.
        if (job.isPresent()
                && (job.get().isStandIn()
                        ? owner.owns(folder)
                        : job.get().header().folder().equals(folder))) {
            if (!folder.equals(tracked.put(idNode(job.get().header()), folder))) {
                unclaimed.add(folder);
                // Check again, because a deletion between the read and the put would have been missed.
                check(folder, owner);
            }
            return;
        }
        tracked.values().remove(folder);
        if (deleted.remove(folder) || (owner.owns(folder) && wasDeleted(name, job.isPresent()))) {
            folders.delete(folder);
            owner.forget(folder);
        }
    }

    /** Records that this cluster owns the folder. A failure is ignored, so that a full disk can still be cleaned up. */
    private static void claim(String folder, FolderOwnership owner) {
        try {
            owner.claim(folder);
        } catch (IOException e) {
            LOG.debug("the next registration finds the owner of {}", folder, e);
        }
    }

    /** For a job of this cluster that is not stored: true if it was deleted, false if a restore may have lost it. */
    private boolean wasDeleted(JobFolderName job, boolean numberReused) {
        // The ledger is read first, because an agent that raises it records the lost jobs in the same transaction.
        long lastJob = tree.read(Layout.LEDGER)
                .map(node -> Jobs.ledger(node).value().lastJob())
                .orElse(0L);
        Optional<ClusterIdentity> cluster = ClusterIdentity.read(tree);
        if (cluster.isEmpty() || cluster.get().mayHaveLost(job.number(), job.submittedAt())) {
            return false;
        }
        if (numberReused) {
            recordLost(job);
            return false;
        }
        return job.number() <= lastJob;
    }

    /**
     * Records that the job was lost. Otherwise it would look deleted once the job that reused its number is deleted.
     */
    private void recordLost(JobFolderName job) {
        try {
            tree.commit(List.of(new ClusterIdentity.LostJobs(job.number() - 1, job.submittedAt()).create()));
        } catch (ConflictException e) {
            LOG.debug("another agent has noted the loss", e);
        }
    }

    private static String idNode(JobHeader job) {
        return Layout.named(Layout.IDS, job.id());
    }
}
