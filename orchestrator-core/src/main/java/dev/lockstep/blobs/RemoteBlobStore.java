package dev.lockstep.blobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.connection.AgentClient;
import dev.lockstep.value.Text;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The blobs of an agent, over its HTTP server. Every request is safe to repeat. A listing has a key for each entry, then a length if that is a blob. It counts as cut off unless it ends with an empty key.
 */
public final class RemoteBlobStore implements BlobStore {
    private static final Duration READ_SILENCE = Duration.ofSeconds(10);

    /** The agent answers a write only when it has reached the disk, and may first wait for its turn. */
    private static final Duration WRITE_SILENCE = Duration.ofSeconds(45);

    private static final int TRIES = 3;
    private static final int TRIES_WHILE_BUSY = 100;
    private static final int MEAN_BUSY_PAUSE_MILLIS = 300;
    private static final int REASON_BYTES = 500;

    private final String name;
    private final String url;
    private final boolean shared;
    private final AgentClient client;

    /** With {@code shared}, it is the agent's {@code --artifact-store}, and otherwise its disk. */
    public RemoteBlobStore(String name, String url, boolean shared, AgentClient client) {
        this.name = name;
        this.url = url;
        this.shared = shared;
        this.client = client;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public void requireRoom(long bytes) throws IOException {
        write(new BlobRequest(BlobRequest.Operation.ROOM, shared, "", bytes, ""), new byte[0]);
    }

    @Override
    public void put(SetId set, Blob blob) throws IOException {
        write(request(BlobRequest.Operation.PUT, set.blob(blob.hash()).key()), blob.content());
    }

    /**
     * Has the agent fetch a blob from the disk of another.
     *
     * @param remaining the bytes of this blob and those that will follow, for which the agent must have room
     */
    public void pull(BlobId blob, String worker, long remaining) throws IOException {
        if (!write(new BlobRequest(BlobRequest.Operation.PULL, shared, blob.key(), remaining, worker), new byte[0])) {
            throw new IOException(Text.printable(worker) + " no longer has the files");
        }
    }

    @Override
    public Optional<OpenBlob> open(BlobId blob, int offset) throws IOException {
        HttpURLConnection answer =
                send(new BlobRequest(BlobRequest.Operation.OPEN, shared, blob.key(), offset, ""), null);
        return isFound(answer)
                ? Optional.of(new OpenBlob(answer.getInputStream(), answer.getContentLengthLong()))
                : Optional.empty();
    }

    @Override
    public boolean link(BlobId blob, SetId to) throws IOException {
        return write(new BlobRequest(BlobRequest.Operation.LINK, shared, blob.key(), 0, to.key()), new byte[0]);
    }

    @Override
    public boolean verify(BlobId blob) throws IOException {
        return write(request(BlobRequest.Operation.VERIFY, blob.key()), new byte[0]);
    }

    @Override
    public void list(Scope scope, Visitor visitor) throws IOException {
        try (DataInputStream in = listing(request(BlobRequest.Operation.LIST, scope.key()))) {
            for (String key = in.readUTF(); !key.isEmpty(); key = in.readUTF()) {
                visitor.visit(
                        BlobId.parse(key).orElseThrow(() -> new IOException("its answer is not a listing")),
                        in.readInt());
            }
        } catch (EOFException e) {
            throw new IOException("its listing broke off", e);
        }
    }

    @Override
    public List<Owner> owners() throws IOException {
        List<Owner> owners = new ArrayList<>();
        try (DataInputStream in = listing(request(BlobRequest.Operation.OWNERS, ""))) {
            for (String key = in.readUTF(); !key.isEmpty(); key = in.readUTF()) {
                owners.add(new Owner(key));
            }
        } catch (EOFException e) {
            throw new IOException("its listing broke off", e);
        }
        return owners;
    }

    @Override
    public void delete(Scope scope) throws IOException {
        write(request(BlobRequest.Operation.DELETE, scope.key()), new byte[0]);
    }

    private BlobRequest request(BlobRequest.Operation operation, String key) {
        return new BlobRequest(operation, shared, key, 0, "");
    }

    private DataInputStream listing(BlobRequest request) throws IOException {
        HttpURLConnection answer = send(request, null);
        if (!isFound(answer)) {
            throw new IOException("it serves no files");
        }
        return new DataInputStream(new BufferedInputStream(answer.getInputStream()));
    }

    /** Returns false if the blob that the request names is not there. */
    private boolean write(BlobRequest request, byte[] body) throws IOException {
        HttpURLConnection answer = send(request, body);
        boolean found = isFound(answer);
        if (found) {
            answer.getInputStream().close();
        }
        return found;
    }

    /** Asks again if the connection breaks or the agent is busy. A request that changes nothing has no body. */
    private HttpURLConnection send(BlobRequest request, byte @Nullable [] body) throws IOException {
        String query = request.query();
        for (int broken = 0, busy = 0; ; ) {
            HttpURLConnection connection = client.open(
                    url + BlobRequest.PATH + "?" + query,
                    BlobRequest.SERVICE,
                    query.getBytes(UTF_8),
                    body == null ? READ_SILENCE : WRITE_SILENCE);
            try {
                if (statusAfterSending(body, connection) != HttpURLConnection.HTTP_UNAVAILABLE
                        || ++busy == TRIES_WHILE_BUSY) {
                    return connection;
                }
                connection.disconnect();
                Thread.sleep(ThreadLocalRandom.current().nextInt(2 * MEAN_BUSY_PAUSE_MILLIS));
            } catch (IOException e) {
                connection.disconnect();
                if (++broken == TRIES || e instanceof InterruptedIOException) {
                    throw e;
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("interrupted");
            }
        }
    }

    private static int statusAfterSending(byte @Nullable [] body, HttpURLConnection connection) throws IOException {
        if (body != null) {
            connection.setDoOutput(true);
            connection.setFixedLengthStreamingMode(body.length);
            try (OutputStream out = connection.getOutputStream()) {
                Slices.write(out, body, 0, body.length);
            }
        }
        return connection.getResponseCode();
    }

    private static boolean isFound(HttpURLConnection answer) throws IOException {
        int status = answer.getResponseCode();
        if (status == HttpURLConnection.HTTP_OK) {
            return true;
        }
        String reason = reasonOf(answer);
        return switch (status) {
            case HttpURLConnection.HTTP_NOT_FOUND -> false;
            case HttpURLConnection.HTTP_FORBIDDEN -> throw new IOException(AgentClient.ACCESS_DENIED);
            case BlobRequest.HTTP_FULL -> throw new StoreFullException(reason);
            default -> throw new IOException(reason.isEmpty() ? "HTTP status " + status : reason);
        };
    }

    private static String reasonOf(HttpURLConnection answer) throws IOException {
        try (InputStream body = answer.getErrorStream()) {
            return body == null ? "" : Text.printable(new String(body.readNBytes(REASON_BYTES), UTF_8).strip());
        }
    }
}
