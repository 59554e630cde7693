package dev.lockstep.cli.files;

import static dev.lockstep.cli.harness.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.artifacts.S3BlobStore;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.BlobId;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.files.ParallelSteps;
import dev.lockstep.files.TestFiles;
import dev.lockstep.files.Transfer;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The S3 back end, against a real server. */
class S3StoreIT extends BlobStoreContract {
    private static final String PREFIX = "my files/x";
    private static final String LOCATION = "s3://" + SeaweedServer.BUCKET + "/" + PREFIX + "/";

    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    private static SeaweedServer seaweed;
    private static BlobStore store;

    @BeforeAll
    static void start() throws IOException {
        seaweed = SeaweedServer.start(CLUSTER);
        store = S3BlobStore.open(LOCATION, seaweed.variables(seaweed.port()));
    }

    @Override
    BlobStore store() {
        return store;
    }

    @Override
    void damage(BlobId blob) {
        seaweed.put(PREFIX + "/" + blob.key(), new byte[1_000]);
    }

    @Test
    void aCutTransferIsResumedOrRepeated() throws Exception {
        try (TcpProxy proxy = TcpProxy.to(seaweed.port())) {
            BlobStore proxied = S3BlobStore.open(LOCATION, seaweed.variables(proxy.port()));
            Future<Void> cut = proxy.before("PUT /", () -> {
                proxy.cut();
                proxy.restore();
            });
            proxied.put(set, blob);
            assertThat(cut).isDone();
            assertThat(store.verify(id)).isTrue();
            readsOnWhereATransferWasCut(proxied, proxy);
        }
    }

    @Test
    void moreBlobsThanOnePageHoldsAreListedAndDeleted() throws IOException {
        try (ParallelSteps steps = new ParallelSteps(new Transfer(Transfer.Observer.NONE))) {
            for (int number = 0; number < 1_001; number++) {
                Blob small = Blob.of(TestFiles.noise(8, number));
                steps.add(
                        0,
                        () -> {
                            store.put(set, small);
                            return small;
                        },
                        stored -> {});
            }
            steps.finish();
        }
        assertThat(list(owner)).hasSize(1_001);
        store.delete(owner);
        assertThat(list(owner)).isEmpty();
    }

    @Test
    void aWrongSettingIsRefusedAndAnOutageIsNot() {
        Map<String, String> wrongKey = new HashMap<>(seaweed.variables(seaweed.port()));
        wrongKey.put("AWS_SECRET_ACCESS_KEY", "wrong");
        assertThatThrownBy(S3BlobStore.open(LOCATION, wrongKey)::check)
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("signature");
        assertThatThrownBy(S3BlobStore.open("s3://missing", seaweed.variables(seaweed.port()))::check)
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("bucket does not exist");
        try (TcpProxy down = TcpProxy.to(seaweed.port())) {
            down.cut();
            assertThatThrownBy(S3BlobStore.open(LOCATION, seaweed.variables(down.port()))::check)
                    .isInstanceOf(IOException.class);
        }
    }

    @Test
    void onlyAgentsNeedCredentialsAndTheFilesOutlastEveryAgent() throws IOException {
        CLUSTER.startZooKeeper();
        Path data = TestFiles.write(CLUSTER.folder().resolve("in/data"), TestFiles.noise(Blob.MAX_BYTES + 1, 1));
        Running first = startAgent("first");
        CLUSTER.submit(
                "copy",
                "phases: [{name: copy, each_file: in/*, artifacts: true, run: 'cp $ITEM $LOCKSTEP_ARTIFACTS'}]",
                "--wait");
        first.stop();
        assertThat(TestFiles.filesIn(CLUSTER.dataDir().resolve("agents/first/blobs")))
                .isEmpty();

        startAgent("second");
        CLUSTER.run("fetch", "copy", "--to", "out").succeeds();
        assertThat(CLUSTER.folder().resolve("out/data")).hasSameBinaryContentAs(data);
        assertThat(seaweed.countObjects("jobs/")).isEqualTo(6);
        CLUSTER.run("delete", "copy").succeeds();
        eventually("an empty store").until(() -> seaweed.countObjects("jobs/") == 0);
    }

    private static Running startAgent(String name) {
        return CLUSTER.start(
                        seaweed.variables(seaweed.port()),
                        "agent",
                        "--name",
                        name,
                        "--artifact-store",
                        "s3://" + SeaweedServer.BUCKET + "/jobs")
                .awaitText(" is ready");
    }
}
