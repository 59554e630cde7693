package dev.lockstep.artifacts;

import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.BlobId;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.DamagedBlobException;
import dev.lockstep.blobs.OpenBlob;
import dev.lockstep.blobs.Owner;
import dev.lockstep.blobs.Scope;
import dev.lockstep.blobs.SetId;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Error;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/**
 * Keeps blobs as objects in an S3 bucket. A blob is small enough for one request, so no multipart upload is ever made, and
 * a killed agent leaves no parts behind. The client repeats a request that fails, but not the reading of its answer, which
 * {@link BlobStore#read} resumes.
 */
public final class S3BlobStore implements BlobStore {
    private static final Pattern LOCATION = Pattern.compile("s3://([\\w.-]+)(?:/+(.*?))?/*");
    private static final Duration SILENCE = Duration.ofSeconds(20);

    /** The most that one request may delete. */
    private static final int DELETED_AT_ONCE = 1_000;

    private final String location;
    private final String bucket;
    private final String prefix;
    private final S3Client s3;

    private interface Call<T> {
        T run() throws IOException;
    }

    private S3BlobStore(String location, String bucket, String prefix, S3Client s3) {
        this.location = location;
        this.bucket = bucket;
        this.prefix = prefix;
        this.s3 = s3;
    }

    /** It contacts nothing yet. {@code environment} has the {@code AWS_*} variables. */
    public static S3BlobStore open(String location, Map<String, String> environment) {
        Matcher parts = LOCATION.matcher(location);
        if (!parts.matches()) {
            throw new RefusedException(
                    "--artifact-store " + Text.printable(location) + " is not of the form s3://BUCKET/PREFIX");
        }
        try {
            return new S3BlobStore(
                    location,
                    parts.group(1),
                    Strings.isNullOrEmpty(parts.group(2)) ? "" : parts.group(2) + "/",
                    client(environment));
        } catch (SdkException | IllegalArgumentException | NullPointerException e) {
            throw new RefusedException(
                    "cannot use --artifact-store " + Text.printable(location) + ": " + e.getMessage(), e);
        }
    }

    private static S3Client client(Map<String, String> environment) {
        Function<String, Optional<String>> variable =
                name -> Optional.ofNullable(Strings.emptyToNull(environment.get(name)));
        Optional<String> endpoint = variable.apply("AWS_ENDPOINT_URL_S3").or(() -> variable.apply("AWS_ENDPOINT_URL"));
        S3ClientBuilder builder = S3Client.builder()
                .httpClientBuilder(UrlConnectionHttpClient.builder().socketTimeout(SILENCE))
                // Many servers other than Amazon's lack its newer checksums. Every blob is checked by its own hash.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .addPlugin(LegacyMd5Plugin.create());
        // Such a server has no DNS name for each bucket, and usually no region.
        endpoint.ifPresent(url -> builder.endpointOverride(URI.create(url)).forcePathStyle(true));
        variable.apply("AWS_REGION")
                .or(() -> variable.apply("AWS_DEFAULT_REGION"))
                .or(() -> endpoint.map(url -> "us-east-1"))
                .ifPresent(region -> builder.region(Region.of(region)));
        variable.apply("AWS_ACCESS_KEY_ID")
                .ifPresent(id -> variable.apply("AWS_SECRET_ACCESS_KEY")
                        .ifPresent(secret -> builder.credentialsProvider(
                                StaticCredentialsProvider.create(variable.apply("AWS_SESSION_TOKEN")
                                        .<AwsCredentials>map(token -> AwsSessionCredentials.create(id, secret, token))
                                        .orElseGet(() -> AwsBasicCredentials.create(id, secret))))));
        return builder.build();
    }

    /**
     * Refuses what no waiting will mend, such as a missing bucket or a wrong key.
     *
     * @throws IOException if the server cannot be reached, or fails
     */
    public void check() throws IOException {
        try {
            s3.listObjectsV2(list -> list.bucket(bucket).prefix(prefix).maxKeys(1));
        } catch (SdkException e) {
            boolean mayPass = e instanceof S3Exception answer
                    ? answer.statusCode() >= HttpURLConnection.HTTP_INTERNAL_ERROR
                    : Throwables.getCausalChain(e).stream().anyMatch(IOException.class::isInstance);
            if (mayPass) {
                throw asIoException(e);
            }
            throw new RefusedException("cannot use --artifact-store " + Text.printable(location) + ": " + reason(e), e);
        }
    }

    @Override
    public String name() {
        return location;
    }

    @Override
    public void requireRoom(long bytes) {
        // A bucket does not say how much it has left.
    }

    @Override
    public void put(SetId set, Blob blob) throws IOException {
        byte[] content = blob.content();
        call(() -> s3.putObject(
                put -> put.bucket(bucket).key(objectOf(set.blob(blob.hash()))),
                RequestBody.fromContentProvider(
                        () -> new ByteArrayInputStream(content), content.length, "application/octet-stream")));
    }

    @Override
    public Optional<OpenBlob> open(BlobId blob, int offset) throws IOException {
        return call(() -> {
            try {
                ResponseInputStream<GetObjectResponse> answer = s3.getObject(get ->
                        get.bucket(bucket).key(objectOf(blob)).range(offset == 0 ? null : "bytes=" + offset + "-"));
                return Optional.of(new OpenBlob(answer, answer.response().contentLength()));
            } catch (NoSuchKeyException e) {
                return Optional.empty();
            }
        });
    }

    @Override
    public Optional<Blob> read(BlobId blob) throws IOException {
        return call(() -> BlobStore.super.read(blob));
    }

    @Override
    public boolean link(BlobId blob, SetId to) throws IOException {
        Optional<Blob> intact = readOrDelete(blob);
        if (intact.isPresent()) {
            put(to, intact.get());
        }
        return intact.isPresent();
    }

    @Override
    public boolean verify(BlobId blob) throws IOException {
        return readOrDelete(blob).isPresent();
    }

    private Optional<Blob> readOrDelete(BlobId blob) throws IOException {
        try {
            return read(blob);
        } catch (DamagedBlobException e) {
            call(() -> s3.deleteObject(delete -> delete.bucket(bucket).key(objectOf(blob))));
            return Optional.empty();
        }
    }

    @Override
    public void list(Scope scope, Visitor visitor) throws IOException {
        call(() -> {
            for (S3Object object : objectsIn(scope)) {
                Optional<BlobId> blob = BlobId.parse(object.key().substring(prefix.length()));
                if (blob.isPresent()) {
                    visitor.visit(blob.get(), object.size().intValue());
                }
            }
            return scope;
        });
    }

    @Override
    public List<Owner> owners() throws IOException {
        return call(() ->
                s3
                        .listObjectsV2Paginator(
                                list -> list.bucket(bucket).prefix(prefix).delimiter("/"))
                        .commonPrefixes()
                        .stream()
                        .map(folder -> folder.prefix()
                                .substring(prefix.length(), folder.prefix().length() - 1))
                        .filter(Owner::isKey)
                        .map(Owner::new)
                        .toList());
    }

    @Override
    public void delete(Scope scope) throws IOException {
        call(() -> {
            for (List<S3Object> some : Iterables.partition(objectsIn(scope), DELETED_AT_ONCE)) {
                List<ObjectIdentifier> objects = some.stream()
                        .map(object ->
                                ObjectIdentifier.builder().key(object.key()).build())
                        .toList();
                // The request succeeds even if it deletes nothing.
                List<S3Error> errors = s3.deleteObjects(delete -> delete.bucket(bucket)
                                .delete(batch -> batch.objects(objects).quiet(true)))
                        .errors();
                if (!errors.isEmpty()) {
                    throw new IOException(errors.get(0).message());
                }
            }
            return scope;
        });
    }

    /** Fetched a page at a time, as it is read. */
    private Iterable<S3Object> objectsIn(Scope scope) {
        return s3.listObjectsV2Paginator(list -> list.bucket(bucket).prefix(prefix + scope.key() + "/"))
                .contents();
    }

    private String objectOf(BlobId blob) {
        return prefix + blob.key();
    }

    private static <T> T call(Call<T> call) throws IOException {
        try {
            return call.run();
        } catch (SdkException | UncheckedIOException e) {
            throw asIoException(e);
        }
    }

    private static IOException asIoException(RuntimeException failure) {
        return new IOException(reason(failure), failure);
    }

    private static String reason(RuntimeException failure) {
        String reason = failure instanceof S3Exception answer
                        && answer.awsErrorDetails() != null
                        && answer.awsErrorDetails().errorMessage() != null
                ? answer.awsErrorDetails().errorMessage()
                : String.valueOf(failure.getMessage());
        return Text.printable(Text.abbreviate(reason, 300));
    }
}
