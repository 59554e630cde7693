package dev.lockstep.host;

import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobRecord;
import dev.lockstep.store.FencedException;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Tree;
import dev.lockstep.store.UnreachableException;
import dev.lockstep.workspace.JobFolders;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes the folders of deleted jobs: those that go while it watches, and those that went while it did not. */
final class Sweeper implements Tree.Watcher {
    private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);

    private final Jobs jobs;
    private final JobFolders folders;
    private final Executor threads;

    /** The folders here, by the node of their job's id. */
    private final Map<String, String> tracked = new ConcurrentHashMap<>();

    private final Set<String> doubted = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean doubtsAll = new AtomicBoolean();
    private final AtomicBoolean due = new AtomicBoolean();

    Sweeper(Tree tree, JobFolders folders, Executor threads) {
        this.jobs = new Jobs(tree);
        this.folders = folders;
        this.threads = threads;
    }

    /** Call it once a job's folder may exist. The job may have been deleted just before. */
    void track(JobHeader job) {
        if (!job.folder().equals(tracked.put(idNode(job), job.folder()))) {
            doubted.add(job.folder());
            sweepSoon();
        }
    }

    @Override
    public void onChange(String path, Tree.Change change) {
        String folder = change == Tree.Change.DELETED ? tracked.remove(path) : null;
        if (folder != null) {
            doubted.add(folder);
            sweepSoon();
        }
    }

    @Override
    public void onReconnected() {
        doubtsAll.set(true);
        sweepSoon();
    }

    private void sweepSoon() {
        if (!due.getAndSet(true)) {
            threads.execute(this::sweep);
        }
    }

    private synchronized void sweep() {
        due.set(false);
        try {
            if (doubtsAll.getAndSet(false)) {
                doubted.addAll(folders.names());
            }
            for (String folder : List.copyOf(doubted)) {
                doubted.remove(folder);
                check(folder);
            }
        } catch (UnreachableException | FencedException e) {
            LOG.debug("the sweep waits for the next connection", e);
        } catch (IOException e) {
            LOG.warn("cannot list the folders of jobs: {}", e.toString());
        }
    }

    private void check(String folder) {
        Optional<JobHeader> job = jobs.read(Long.parseLong(folder.substring(0, folder.indexOf('-'))))
                .map(JobRecord::header)
                .filter(header -> header.folder().equals(folder));
        if (job.isEmpty()) {
            tracked.values().remove(folder);
            folders.delete(folder);
        } else if (!folder.equals(tracked.put(idNode(job.get()), folder))) {
            // A deletion since the read found nothing tracked.
            check(folder);
        }
    }

    private static String idNode(JobHeader job) {
        return Layout.named(Layout.IDS, job.id());
    }
}
