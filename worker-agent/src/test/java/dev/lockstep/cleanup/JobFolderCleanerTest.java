package dev.lockstep.cleanup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.Ledger;
import dev.lockstep.logs.JobLog;
import dev.lockstep.spec.JobFile;
import dev.lockstep.store.ClusterIdentity;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Shipper;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.workspace.JobFolders;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which job folders an agent deletes when it registers, possibly with another cluster or a restored one. */
class JobFolderCleanerTest {
    private static final TestZooKeeper ZOOKEEPER = TestZooKeeper.start();

    @TempDir
    Path disks;

    private Tree tree;

    @BeforeEach
    void startAnEmptyCluster() {
        ZOOKEEPER.reset();
        tree = ZOOKEEPER.pinned().tree();
    }

    @AfterAll
    static void stop() {
        ZOOKEEPER.close();
    }

    private Tree anotherCluster() {
        return ZOOKEEPER
                .pinned(ClusterAddress.of(ZOOKEEPER.address() + "/other", ZOOKEEPER.key()))
                .tree();
    }

    private JobHeader submit(Tree cluster) {
        // A job that reuses the number of a lost job must have a different submission time.
        long start = System.currentTimeMillis();
        Submission job = JobFile.read(
                new ByteArrayInputStream("phases: [{name: a, run: 'true'}]".getBytes(UTF_8)),
                "job.yaml",
                disks,
                Map.of());
        long now = await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(1))
                .until(System::currentTimeMillis, time -> time > start);
        return new Jobs(cluster)
                .submit(job, null, UUID.randomUUID().toString(), Shipper.NONE, new Jobs.Origin("test", now, null));
    }

    private JobFolders folders(String agent) {
        return new JobFolders(disks.resolve(agent), 1);
    }

    /** Creates a job's folder as format 1 did, with no record of its cluster. */
    private JobHeader createFolder(String agent, JobHeader job) throws IOException {
        Files.createDirectories(JobLog.jobsFolder(disks.resolve(agent)).resolve(job.folder()));
        return job;
    }

    private JobHeader runOn(String agent, Tree cluster) throws IOException {
        JobHeader job = createFolder(agent, submit(cluster));
        try (JobFolderCleaner cleaner = new JobFolderCleaner(cluster, folders(agent), Runnable::run)) {
            cleaner.track(job);
        }
        return job;
    }

    /** Does the clean-up of a registration, and returns the folders that remain. */
    private Set<String> register(String agent, Tree cluster) throws IOException {
        ClusterCheck.run(cluster, folders(agent), false);
        try (JobFolderCleaner cleaner = new JobFolderCleaner(cluster, folders(agent), Runnable::run)) {
            cleaner.start();
        }
        return folders(agent).names();
    }

    private static void delete(Tree cluster, JobHeader job) throws ConflictException {
        cluster.commit(List.of(
                Op.delete(Jobs.path(job.number())),
                Op.delete(Layout.named(Layout.IDS, job.id())),
                Op.delete(Layout.RUNS + "/" + job.number())));
    }

    /** Simulates restoring a backup from before these jobs were submitted. */
    private void restoreToBefore(JobHeader... jobs) throws ConflictException {
        for (JobHeader job : jobs) {
            delete(tree, job);
        }
        tree.commit(List.of(
                Jobs.writeLedger(new Ledger(jobs[0].number() - 1, 0, Ledger.EMPTY.budget()), Op.ANY_VERSION)));
    }

    @Test
    void eachClusterDeletesOnlyItsOwnFolders() throws Exception {
        Tree other = anotherCluster();
        JobHeader ours = runOn("a", tree);
        assertThat(register("a", other)).containsExactly(ours.folder());
        JobHeader theirs = runOn("a", other);
        assertThat(theirs.number()).isEqualTo(ours.number());

        delete(tree, ours);
        delete(other, theirs);

        assertThat(register("a", other)).containsExactly(ours.folder());
        assertThat(register("a", tree)).isEmpty();
        assertThat(folders("a")
                        .ownership(ClusterIdentity.read(tree).orElseThrow().id())
                        .owned())
                .isEmpty();
    }

    @Test
    void formatOneFoldersAreKeptByAYoungerClusterAndDeletedByTheirOwn() throws Exception {
        JobHeader kept = createFolder("a", submit(tree));
        JobHeader gone = createFolder("a", submit(tree));
        delete(tree, gone);
        await().until(() -> System.currentTimeMillis() > gone.submittedAt());
        Tree younger = anotherCluster();
        delete(younger, submit(younger));
        delete(younger, submit(younger));

        assertThat(register("a", younger)).containsExactlyInAnyOrder(kept.folder(), gone.folder());
        assertThat(register("a", tree)).containsExactly(kept.folder());
    }

    @Test
    void formatOneFoldersAreKeptByAnOlderClusterThatLaterReachesTheirNumbers() throws Exception {
        Tree older = anotherCluster();
        JobHeader job = createFolder("a", submit(tree));
        assertThat(register("a", older)).containsExactly(job.folder());
        delete(older, submit(older));
        assertThat(register("a", older)).containsExactly(job.folder());

        delete(tree, job);
        assertThat(register("a", tree)).isEmpty();
    }

    @Test
    void afterARestoreNoNumberIsReusedAndNoAgentDeletesALostJob() throws Exception {
        JobHeader inTheBackup = runOn("a", tree);
        JobHeader lostOnB = runOn("b", tree);
        JobHeader lostOnA = runOn("a", tree);
        restoreToBefore(lostOnB, lostOnA);

        assertThat(register("a", tree)).containsExactlyInAnyOrder(inTheBackup.folder(), lostOnA.folder());
        assertThat(register("b", tree)).containsExactly(lostOnB.folder());
        JobHeader next = runOn("a", tree);
        assertThat(next.number()).isEqualTo(4);

        delete(tree, next);
        delete(tree, inTheBackup);
        assertThat(register("a", tree)).containsExactly(lostOnA.folder());
    }

    @Test
    void theNumberOfADeletedJobIsNotReusedEither() throws Exception {
        JobHeader job = runOn("a", tree);
        delete(tree, job);
        assertThat(register("a", tree)).isEmpty();
        tree.commit(List.of(Jobs.writeLedger(Ledger.EMPTY, Op.ANY_VERSION)));

        register("a", tree);

        assertThat(submit(tree).number()).isEqualTo(2);
    }

    @Test
    void aLostJobsFolderIsKeptIfItsNumberWasReusedBeforeAnyAgentReturned() throws Exception {
        JobHeader lost = runOn("a", tree);
        restoreToBefore(lost);
        JobHeader sameNumber = submit(tree);

        assertThat(register("a", tree)).containsExactly(lost.folder());
        delete(tree, sameNumber);
        assertThat(register("a", tree)).containsExactly(lost.folder());
    }
}
