package dev.lockstep.cleanup;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import dev.lockstep.job.state.Ledger;
import dev.lockstep.logs.JobLog;
import dev.lockstep.store.ClusterIdentity;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Text;
import dev.lockstep.value.Versioned;
import dev.lockstep.workspace.FolderOwnership;
import dev.lockstep.workspace.JobFolderName;
import dev.lockstep.workspace.JobFolders;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What an agent does before each registration: it compares the cluster with what its disk remembers. The cluster may be
 * another one than last time, or an older copy of the same.
 */
public final class ClusterCheck {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterCheck.class);
    private static final int LEDGER_TRIES = 100;
    private static final int READ_AT_ONCE = 200;

    private final Tree tree;
    private final Jobs jobs;
    private final ClusterIdentity cluster;
    private final FolderOwnership ownership;

    private ClusterCheck(Tree tree, ClusterIdentity cluster, FolderOwnership ownership) {
        this.tree = tree;
        this.jobs = new Jobs(tree);
        this.cluster = cluster;
        this.ownership = ownership;
    }

    /** A disk that cannot be used is only logged: the agent must register to report it, and deletes nothing undecided. */
    public static void run(Tree tree, JobFolders folders, boolean localRun) {
        Optional<ClusterIdentity> cluster = ClusterIdentity.read(tree);
        if (cluster.isEmpty()) {
            return;
        }

        FolderOwnership ownership = folders.ownership(cluster.get().id());
        ClusterCheck check = new ClusterCheck(tree, cluster.get(), ownership);
        try {
            Set<String> onDisk = folders.names();
            check.decide(Sets.difference(onDisk, ownership.decided()));
            check.protectJobNumbers();
            int others = Sets.difference(onDisk, ownership.owned()).size();
            if (others > 0 && !localRun) {
                LOG.warn(
                        "{} has the folders of {} of another cluster, and they are kept. If ZooKeeper was started on"
                                + " an empty folder, start it on the right one; otherwise remove them by hand",
                        JobLog.jobsFolder(folders.agentFolder()),
                        Text.count(others, "job"));
            }
        } catch (IOException e) {
            LOG.warn(
                    "cannot note which cluster the folders in {} belong to: {}",
                    folders.agentFolder(),
                    FileErrors.describe(e));
        }
    }

    /**
     * Finds the owner of folders that have none, such as those of a release that knew no identities. That release kept
     * only one cluster's folders, so they are all this cluster's if any is that of a stored job, or if each could be that of a
     * deleted one. Even then a job that is older than the cluster is not its own.
     */
    private void decide(Set<String> folders) throws IOException {
        if (folders.isEmpty()) {
            return;
        }
        long lastJob = jobs.ledger().value().lastJob();
        List<Long> numbers = folders.stream()
                .map(folder -> JobFolderName.parse(folder).number())
                .toList();
        Set<String> stored = Lists.partition(numbers, READ_AT_ONCE).stream()
                .flatMap(some -> jobs.read(some).stream())
                .filter(job -> !job.isStandIn())
                .map(job -> job.header().folder())
                .collect(Collectors.toSet());
        boolean ours = stored.isEmpty() ? Collections.max(numbers) <= lastJob : !Collections.disjoint(stored, folders);
        for (String folder : folders) {
            if (stored.contains(folder) || (ours && JobFolderName.parse(folder).submittedAt() >= cluster.createdAt())) {
                ownership.claim(folder);
            } else {
                ownership.disown(folder);
            }
        }
    }

    /**
     * A ledger that is behind this agent has been restored. Raising it hides that from other agents, so the same
     * transaction notes which jobs were lost.
     */
    private void protectJobNumbers() throws IOException {
        long seen = ownership.lastJob();
        for (int tries = 0; tries < LEDGER_TRIES; tries++) {
            Versioned<Ledger> stored = jobs.ledger();
            Ledger ledger = stored.value();
            if (ledger.lastJob() >= seen) {
                ownership.noteJob(ledger.lastJob());
                return;
            }
            try {
                tree.commit(List.of(
                        Jobs.writeLedger(new Ledger(seen, ledger.liveBytes(), ledger.budget()), stored.version()),
                        new ClusterIdentity.LostJobs(ledger.lastJob(), System.currentTimeMillis()).create()));
                LOG.warn(
                        "the cluster's last job is number {}, but this agent has seen number {} there, so ZooKeeper was"
                                + " restored from an older copy. New jobs start at number {}, and the folders of the"
                                + " lost ones are kept",
                        ledger.lastJob(),
                        seen,
                        seen + 1);
                return;
            } catch (ConflictException e) {
                LOG.debug("the ledger has changed meanwhile", e);
            }
        }
        throw new UnreachableException("cannot raise the cluster's last job number, which keeps changing", null);
    }
}
