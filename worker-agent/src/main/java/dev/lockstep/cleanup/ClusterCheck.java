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
 * Runs before each registration, and compares the cluster with what the agent's disk records about it. The cluster may
 * be a different one than last time, or the same one restored from a backup.
 */
public final class ClusterCheck {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterCheck.class);
    private static final int MAX_LEDGER_TRIES = 100;
    private static final int READ_BATCH_SIZE = 200;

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

    /**
     * Runs the check. A disk error is only logged, because the agent must register in order to report it. That is safe,
     * since folders without a recorded owner are not deleted.
     */
    public static void run(Tree tree, JobFolders folders, boolean localRun) {
        Optional<ClusterIdentity> cluster = ClusterIdentity.read(tree);
        if (cluster.isEmpty()) {
            return;
        }

        FolderOwnership ownership = folders.ownership(cluster.get().id());
        ClusterCheck check = new ClusterCheck(tree, cluster.get(), ownership);
        try {
            Set<String> onDisk = folders.names();
            check.assignOwners(Sets.difference(onDisk, ownership.classified()));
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
     * Records the owner of folders that have none, such as those from format 1, which had no cluster ids. Format 1 kept
     * the folders of only one cluster. So they all belong to this cluster if any of them belongs to a stored job, or if
     * each could belong to a deleted one. A job submitted before this cluster was created never does.
     */
    private void assignOwners(Set<String> folders) throws IOException {
        if (folders.isEmpty()) {
            return;
        }
        long lastJob = jobs.ledger().value().lastJob();
        List<Long> numbers = folders.stream()
                .map(folder -> JobFolderName.parse(folder).number())
                .toList();
        Set<String> stored = Lists.partition(numbers, READ_BATCH_SIZE).stream()
                .flatMap(batch -> jobs.read(batch).stream())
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
     * Keeps job numbers from being reused after a restore, which shows as a ledger whose last job number is lower than
     * one that this agent has seen. Raising the number hides the restore from other agents, so the same transaction
     * records which jobs were lost.
     */
    private void protectJobNumbers() throws IOException {
        long seen = ownership.lastJob();
        for (int tries = 0; tries < MAX_LEDGER_TRIES; tries++) {
            Versioned<Ledger> stored = jobs.ledger();
            Ledger ledger = stored.value();
            if (ledger.lastJob() >= seen) {
                ownership.recordJob(ledger.lastJob());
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
