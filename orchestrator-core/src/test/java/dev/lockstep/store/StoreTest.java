package dev.lockstep.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import dev.lockstep.connection.Session;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.spec.JobFile;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Fence;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.FencedWriter;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreTest {

    @RegisterExtension
    static final TestZooKeeper ZOOKEEPER = TestZooKeeper.start();

    private Tree tree;

    @BeforeEach
    void connect() {
        tree = ZOOKEEPER.pinned().tree();
    }

    private static Submission job(String name, Bytes files) {
        String file = "{name: '" + name + "', phases: [{name: p, items: [a, b], run: x}]}";
        Submission parsed = JobFile.readDetached(new ByteArrayInputStream(file.getBytes(UTF_8)), "job.yaml", Map.of());
        return new Submission(parsed.spec(), parsed.items(), files, Map.of(), Bytes.EMPTY, null);
    }

    private JobHeader submit(String name, String id) {
        return new Jobs(tree)
                .submit(
                        job(name, Bytes.EMPTY),
                        id,
                        UUID.randomUUID().toString(),
                        Shipper.NONE,
                        new Jobs.Origin("test", 1, null));
    }

    @Test
    void pagesAValueFarLargerThanAZnode() throws IOException {
        byte[] files = new byte[5 * Limits.MIB];
        new Random(1).nextBytes(files);
        Submission submission = job("big", Bytes.wrap(files));

        String token = new Jobs(tree)
                .submit(submission, null, "token", Shipper.NONE, new Jobs.Origin("test", 1, null))
                .bundle()
                .token();

        assertThat(new Bundles(tree).files(token).readAllBytes()).isEqualTo(files);
        assertThat(new Bundles(tree).spec(token)).isEqualTo(submission.spec());
        assertThat(new Bundles(tree).items(token, "p").get(1).text()).isEqualTo("b");
    }

    @Test
    void givesConcurrentSubmitsOfOneIdOneJob() {
        assertThat(IntStream.range(0, 8)
                        .parallel()
                        .mapToLong(each -> submit("a", "tonight").number())
                        .distinct())
                .hasSize(1);
        assertThat(new Jobs(tree).numbers()).hasSize(1);
    }

    @Test
    void skipsANumberWhoseIdAUserHasTaken() {
        submit("other", "a-2");

        assertThat(submit("a", null).id()).isEqualTo("a-3");
    }

    @Test
    void findsJobsWhoseNamesWouldBePaths() {
        submit("../é /%41", null);
        JobHeader latest = submit("../é /%41", "..");

        assertThat(new Jobs(tree).find("../é /%41").orElseThrow().header()).isEqualTo(latest);
        assertThat(new Jobs(tree).find("..").orElseThrow().header()).isEqualTo(latest);
    }

    @Test
    void readsResultsInOrderAcrossBucketsAndSealedPagesAndThenDeletesThem() throws ConflictException {
        List<String> empty = TestZooKeeper.allPaths(tree);
        RunId run = new RunId(1, 1);
        tree.commit(List.of(Op.create(Layout.RUNS + "/1"), Op.create(Jobs.path(run))));
        List<Integer> indices =
                new ArrayList<>(IntStream.range(0, 9_000).boxed().toList());
        Collections.shuffle(indices, new Random(1));
        ResultWriter writer = new ResultWriter(tree);
        for (List<Integer> some : Lists.partition(indices, 100)) {
            tree.commit(writer.append(run, some.stream().map(StoreTest::success).toList()));
        }

        assertThat(new Results(tree).latest(run, 4_000).toList())
                .isEqualTo(IntStream.range(4_000, 9_000)
                        .mapToObj(StoreTest::success)
                        .toList());

        tree.commit(List.of(DeletionQueue.mark(Jobs.path(run)), DeletionQueue.mark(Layout.RUNS + "/1")));
        for (List<Op> batch = new DeletionQueue(tree).nextBatch();
                !batch.isEmpty();
                batch = new DeletionQueue(tree).nextBatch()) {
            tree.commit(batch);
        }
        assertThat(TestZooKeeper.allPaths(tree)).isEqualTo(empty);
    }

    private static TaskResult success(int index) {
        return new TaskResult(
                "a",
                new Outcome(new RunningTask(index, 1, null, 1, null), Outcome.Kind.SUCCEEDED, 2, null, null),
                false);
    }

    @Test
    void commitsOnceWhenAReplyIsLostAndTheWriteIsSentAgain() throws Exception {
        TcpProxy proxy = ZOOKEEPER.proxy();
        try (Session session = Session.pinned(ZOOKEEPER.address(proxy))) {
            FencedWriter writer = new FencedWriter(session.tree(), new Fence(Layout.EPOCH, Layout.EPOCH), 0);
            List<Op> write = List.of(new Op.Create(Layout.REPORTS + "/r", Bytes.EMPTY, Op.Mode.PERSISTENT_SEQUENTIAL));
            writer.commit(List.of());
            proxy.dropReplies();
            CompletableFuture<Void> first = CompletableFuture.runAsync(
                    () -> assertThatThrownBy(() -> writer.commit(write)).isInstanceOf(UnreachableException.class));
            await().until(() -> tree.children(Layout.REPORTS).size() == 1);
            proxy.cut();
            first.join();
            proxy.restore();
            await().atMost(Duration.ofMinutes(1)).until(session::isConnected);

            writer.commit(write);
            assertThat(tree.children(Layout.REPORTS)).hasSize(1);
            writer.commit(write);
            assertThat(tree.children(Layout.REPORTS)).hasSize(2);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anUploadThatWasCutOffIsReleasedThoughItsSessionLivesOn(boolean schedule) {
        TcpProxy proxy = ZOOKEEPER.proxy();
        Submission submission = JobFile.readDetached(
                new ByteArrayInputStream(
                        "{name: j, schedule: {cron: 0 0 * * *}, phases: [{name: p, run: x}]}".getBytes(UTF_8)),
                "job.yaml",
                Map.of());
        // A pinned session is never replaced, so it cannot be an expiry that releases the upload.
        try (Session session = Session.pinned(ZOOKEEPER.address(proxy))) {
            proxy.before("/upload", proxy::dropReplies);
            Runnable store = schedule
                    ? () -> new Schedules(session.tree()).add(submission, "cut", Shipper.NONE, 0)
                    : () -> new Jobs(session.tree())
                            .submit(submission, null, "cut", Shipper.NONE, new Jobs.Origin("test", 0, null));
            CompletableFuture<Void> failed = CompletableFuture.runAsync(
                    () -> assertThatThrownBy(store::run).isInstanceOf(UnreachableException.class));
            await().until(() -> tree.read(Bundles.holder("cut", Bundles.UPLOAD)).isPresent());
            proxy.cut();
            failed.join();
            proxy.restore();

            await().atMost(Duration.ofMinutes(1))
                    .until(() -> session.isConnected()
                            && !new Bundles(tree).unheld(List.of("cut")).isEmpty());
        }
    }

    @Test
    void aWriterWhoseGuardIsGoneWritesNothing() {
        FencedWriter writer = new FencedWriter(tree, new Fence(Layout.ELECTION + "/mine", Layout.EPOCH), 0);

        assertThatThrownBy(() -> writer.commit(List.of(Op.create(Layout.REPORTS + "/r"))))
                .isInstanceOf(FencedException.class);
        assertThat(tree.children(Layout.REPORTS)).isEmpty();
    }
}
