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
 * Deletes the folders of deleted jobs: those that go while it watches, and those that went while it did not. It keeps
 * the folders of other clusters, and of jobs that this one lost by being restored from an older copy.
 */
public final class JobFolderCleaner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(JobFolderCleaner.class);

    private final Tree tree;
    private final Jobs jobs;
    private final JobFolders folders;
    private final Executor threads;
    private final ChangedPaths changes;

    /** The folders here, by the node of their job's id. */
    private final Map<String, String> tracked = new ConcurrentHashMap<>();

    private final Set<String> doubted = ConcurrentHashMap.newKeySet();

    private final AtomicBoolean due = new AtomicBoolean();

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
        this.changes = new ChangedPaths(tree, List.of(Layout.IDS), this::recordDeletion, this::sweepSoon);
    }

    /** Starts to watch for deleted jobs, and checks every folder once. */
    public void start() {
        changes.start();
        sweepSoon();
    }

    /** Call it once a job's folder may exist. The job may have been deleted just before. */
    public void track(JobHeader job) {
        if (!job.folder().equals(tracked.put(idNode(job), job.folder()))) {
            unclaimed.add(job.folder());
            doubted.add(job.folder());
            sweepSoon();
        }
    }

    /** The folder is looked up when the event arrives, since a new job may reuse the id before the next sweep. */
    private boolean recordDeletion(String path, Tree.Change change) {
        String folder = change == Tree.Change.DELETED ? tracked.remove(path) : null;
        if (folder != null) {
            deleted.add(folder);
            doubted.add(folder);
        }
        return folder != null;
    }

    @Override
    public void close() {
        changes.close();
    }

    private void sweepSoon() {
        if (!due.getAndSet(true)) {
            threads.execute(this::sweep);
        }
    }

    private synchronized void sweep() {
        due.set(false);
        try {
            if (ownership == null) {
                ownership = ClusterIdentity.read(tree)
                        .map(cluster -> folders.ownership(cluster.id()))
                        .orElse(null);
            }
            if (ownership != null) {
                sweep(ownership);
            }
        } catch (UnreachableException | FencedException e) {
            LOG.debug("the sweep waits for the next connection", e);
        } catch (IOException e) {
            LOG.warn("cannot list the folders of jobs: {}", FileErrors.describe(e));
        }
    }

    private void sweep(FolderOwnership owner) throws IOException {
        if (changes.take().isEmpty()) {
            // A job that a lagging server does not have yet must not pass for deleted.
            tree.sync();
            doubted.addAll(folders.names());
            doubted.addAll(owner.owned());
        }
        for (String folder : List.copyOf(doubted)) {
            doubted.remove(folder);
            check(folder, owner);
        }
    }

    private void check(String folder, FolderOwnership owner) throws IOException {
        JobFolderName name = JobFolderName.parse(folder);
        if (unclaimed.remove(folder)) {
            claim(folder, owner);
        }
        Optional<JobRecord> job = jobs.read(name.number());
        // A damaged record no longer names its folder, so the one that this cluster owns under its number is taken for
        // it.
        if (job.isPresent()
                && (job.get().isStandIn()
                        ? owner.owns(folder)
                        : job.get().header().folder().equals(folder))) {
            if (!folder.equals(tracked.put(idNode(job.get().header()), folder))) {
                unclaimed.add(folder);
                // A deletion since the read found nothing tracked.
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

    /** On a full disk this fails, and the sweep, which frees space, must go on. */
    private static void claim(String folder, FolderOwnership owner) {
        try {
            owner.claim(folder);
        } catch (IOException e) {
            LOG.debug("the next registration finds the owner of {}", folder, e);
        }
    }

    /** Tells whether a job of this cluster that is not stored was deleted, or was lost in a restore. */
    private boolean wasDeleted(JobFolderName job, boolean numberReused) {
        // The ledger is read first, because an agent that raises it notes the lost jobs in the same transaction.
        long lastJob = tree.read(Layout.LEDGER)
                .map(node -> Jobs.ledger(node).value().lastJob())
                .orElse(0L);
        Optional<ClusterIdentity> cluster = ClusterIdentity.read(tree);
        if (cluster.isEmpty() || cluster.get().mayHaveLost(job.number(), job.submittedAt())) {
            return false;
        }
        if (numberReused) {
            noteLost(job);
            return false;
        }
        return job.number() <= lastJob;
    }

    /** Without the note, the job would pass for deleted as soon as the one that took its number is. */
    private void noteLost(JobFolderName job) {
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
