package dev.lockstep.cli.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.connection.Ports;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** SeaweedFS on loopback, as an S3 server with one bucket. It ends with its sandbox. */
record SeaweedServer(int port, S3Client admin) {
    static final String BUCKET = "bucket";

    private static final String KEY_ID = "test-key";
    private static final String SECRET = "test-secret";

    /** Skips the tests if there is no server, unless {@code -Dlockstep.s3=required} is given. */
    static SeaweedServer start(Sandbox sandbox) throws IOException {
        boolean present = Splitter.on(':')
                .splitToStream(System.getenv("PATH"))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "weed")));
        if (!present) {
            String message = "The S3 artifact store is not tested: weed, the program of SeaweedFS, is not on the PATH.";
            assertThat(System.getProperty("lockstep.s3")).as(message).isNotEqualTo("required");
            System.err.println(message);
        }
        assumeTrue(present);

        Path data = Files.createDirectory(sandbox.folder().resolve("weed"));
        Path identities = sandbox.write("s3.json", """
                {"identities": [{"name": "test", "credentials": [{"accessKey": "%s", "secretKey": "%s"}], "actions": ["Admin"]}]}
                """.formatted(KEY_ID, SECRET));
        int port = Ports.free();
        List<String> command = new ArrayList<>(List.of(
                "weed",
                "server",
                "-s3",
                "-dir=" + data,
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-s3.config=" + identities,
                "-s3.port=" + port,
                "-s3.port.iceberg=0",
                "-master.telemetry=false",
                "-master.electionTimeout=200ms",
                "-master.heartbeatInterval=50ms",
                "-master.volumeSizeLimitMB=64",
                "-volume.max=20",
                "-volume.minFreeSpace=0",
                "-volume.preStopSeconds=0",
                "-filer.localSocket=" + data.resolve("f"),
                "-s3.localSocket=" + data.resolve("s")));
        for (String option : List.of(
                "master.port",
                "master.port.grpc",
                "volume.port",
                "volume.port.grpc",
                "filer.port",
                "filer.port.grpc",
                "s3.port.grpc")) {
            command.add("-" + option + "=" + Ports.free());
        }
        Running server = sandbox.startProgram(Map.of(), command);
        SeaweedServer seaweed = new SeaweedServer(
                port,
                S3Client.builder()
                        .endpointOverride(URI.create("http://127.0.0.1:" + port))
                        .forcePathStyle(true)
                        .region(Region.US_EAST_1)
                        .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                        .credentialsProvider(
                                StaticCredentialsProvider.create(AwsBasicCredentials.create(KEY_ID, SECRET)))
                        .build());
        Sandbox.eventually("a bucket")
                .ignoreExceptionsInstanceOf(SdkException.class)
                .until(() -> !server.isAlive() || seaweed.admin.createBucket(create -> create.bucket(BUCKET)) != null);
        assertThat(server.isAlive()).as(server.err()).isTrue();
        Sandbox.eventually("a volume")
                .ignoreExceptionsInstanceOf(SdkException.class)
                .untilAsserted(() -> seaweed.put("other", new byte[1]));
        return seaweed;
    }

    /** All that a client needs, so that it looks nothing up elsewhere. */
    Map<String, String> variables(int throughPort) {
        return Map.of(
                "AWS_ENDPOINT_URL",
                "http://127.0.0.1:" + throughPort,
                "AWS_ACCESS_KEY_ID",
                KEY_ID,
                "AWS_SECRET_ACCESS_KEY",
                SECRET,
                "AWS_REGION",
                "us-east-1",
                "AWS_EC2_METADATA_DISABLED",
                "true");
    }

    void put(String key, byte[] content) {
        admin.putObject(put -> put.bucket(BUCKET).key(key), RequestBody.fromBytes(content));
    }

    long countObjects(String prefix) {
        return admin.listObjectsV2Paginator(list -> list.bucket(BUCKET).prefix(prefix)).contents().stream()
                .count();
    }
}
