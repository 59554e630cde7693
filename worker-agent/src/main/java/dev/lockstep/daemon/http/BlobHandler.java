package dev.lockstep.daemon.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Preconditions;
import com.google.common.base.Strings;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.HttpExchange;
import dev.lockstep.artifacts.AgentStores;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.BlobId;
import dev.lockstep.blobs.BlobRequest;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.OpenBlob;
import dev.lockstep.blobs.Owner;
import dev.lockstep.blobs.Scope;
import dev.lockstep.blobs.SetId;
import dev.lockstep.blobs.Slices;
import dev.lockstep.blobs.StoreFullException;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.RequestSignature;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Text;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Answers each {@link BlobRequest} that is signed with the cluster's key. */
final class BlobHandler {
    /** Further requests are told that the agent is busy, and come back. */
    static final int MOST_REQUESTS = 64;

    /** For the blobs that requests hold whole: all but those that are only sent. */
    private static final int HEAP_BYTES = 4 * Blob.MAX_BYTES;

    private static final long HEAP_WAIT_SECONDS = 20;

    private final AgentStores stores;
    private final ClusterKey key;
    private final Semaphore requests = new Semaphore(MOST_REQUESTS);
    private final Semaphore heap = new Semaphore(HEAP_BYTES, true);

    /** Returns false if the blob that it names is missing. */
    private interface Write {
        boolean run() throws IOException;
    }

    BlobHandler(AgentStores stores, ClusterKey key) {
        this.stores = stores;
        this.key = key;
    }

    void serve(HttpExchange exchange) throws IOException {
        String query = Strings.nullToEmpty(exchange.getRequestURI().getRawQuery());
        String signature = exchange.getRequestHeaders().getFirst(RequestSignature.HEADER);
        if (!RequestSignature.isValid(key, BlobRequest.SERVICE, query.getBytes(UTF_8), signature, Instant.now())) {
            refuse(exchange, HttpURLConnection.HTTP_FORBIDDEN, "files need the cluster's key: use lockstep fetch");
        } else if (!requests.tryAcquire()) {
            refuse(exchange, HttpURLConnection.HTTP_UNAVAILABLE, "it is busy with other transfers");
        } else {
            try {
                answer(BlobRequest.parse(query), exchange);
            } catch (IllegalArgumentException e) {
                refuse(exchange, HttpURLConnection.HTTP_BAD_REQUEST, String.valueOf(e.getMessage()));
            } catch (IOException e) {
                if (exchange.getResponseCode() > 0) {
                    throw e;
                }
                refuse(
                        exchange,
                        e instanceof StoreFullException ? BlobRequest.HTTP_FULL : HttpURLConnection.HTTP_INTERNAL_ERROR,
                        FileErrors.reason(e));
            } finally {
                requests.release();
            }
        }
    }

    private void answer(BlobRequest request, HttpExchange exchange) throws IOException {
        BlobStore store = request.shared()
                ? stores.shared().orElseThrow(() -> new IOException("it has no artifact store"))
                : stores.disk();
        switch (request.operation()) {
            case OPEN -> send(store, request, exchange);
            case LIST -> {
                Scope scope = Scope.parse(request.key());
                DataOutputStream out = startListing(exchange);
                store.list(scope, (blob, length) -> {
                    out.writeUTF(blob.key());
                    out.writeInt(length);
                });
                endListing(out);
            }
            case OWNERS -> {
                List<Owner> owners = store.owners();
                DataOutputStream out = startListing(exchange);
                for (Owner owner : owners) {
                    out.writeUTF(owner.key());
                }
                endListing(out);
            }
            case PUT -> {
                long length = Long.parseLong(exchange.getRequestHeaders().getFirst("Content-Length"));
                Preconditions.checkArgument(length >= 0 && length <= Blob.MAX_BYTES, "too large for a blob");
                write(exchange, length, () -> put(store, request.blob(), exchange.getRequestBody(), (int) length));
            }
            case ROOM ->
                write(exchange, 0, () -> {
                    store.requireRoom(request.number());
                    return true;
                });
            case PULL -> write(exchange, request.number(), () -> pull(request));
            case LINK ->
                write(exchange, Blob.MAX_BYTES, () -> link(store, request.blob(), SetId.parse(request.other())));
            case VERIFY -> write(exchange, Blob.MAX_BYTES, () -> store.verify(request.blob()));
            case DELETE ->
                write(exchange, 0, () -> {
                    store.delete(Scope.parse(request.key()));
                    return true;
                });
        }
    }

    private static void send(BlobStore store, BlobRequest request, HttpExchange exchange) throws IOException {
        try (OpenBlob blob =
                store.open(request.blob(), Ints.checkedCast(request.number())).orElse(null)) {
            if (blob == null) {
                refuse(exchange, HttpURLConnection.HTTP_NOT_FOUND, "no such blob");
            } else {
                // A length of zero would mean that it is unknown.
                exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, blob.remaining() > 0 ? blob.remaining() : -1);
                Slices.copy(blob, exchange.getResponseBody());
            }
        }
    }

    private boolean put(BlobStore store, BlobId blob, InputStream body, int length) throws IOException {
        byte[] content = Blob.allocate(length);
        Slices.read(body, content, 0, length);
        try (Blob received = Blob.checked(blob.hash(), content)) {
            store.put(blob.set(), received);
        }
        stores.onWrite(blob.set().owner());
        return true;
    }

    private boolean pull(BlobRequest request) throws IOException {
        BlobId blob = request.blob();
        if (stores.disk().verify(blob)) {
            return true;
        }
        stores.disk().requireRoom(request.number());
        Optional<Blob> copy;
        try {
            copy = stores.diskOf(request.other()).read(blob);
        } catch (IOException e) {
            throw new IOException(
                    "it cannot fetch from " + Text.printable(request.other()) + " (" + FileErrors.reason(e) + ")", e);
        }
        if (copy.isPresent()) {
            try (Blob received = copy.get()) {
                stores.disk().put(blob.set(), received);
            }
            stores.onWrite(blob.set().owner());
        }
        return copy.isPresent();
    }

    private boolean link(BlobStore store, BlobId blob, SetId to) throws IOException {
        boolean linked = store.link(blob, to);
        stores.onWrite(to.owner());
        return linked;
    }

    private void write(HttpExchange exchange, long bytes, Write write) throws IOException {
        int permits = (int) Math.min(bytes, Blob.MAX_BYTES);
        if (!Uninterruptibles.tryAcquireUninterruptibly(heap, permits, HEAP_WAIT_SECONDS, TimeUnit.SECONDS)) {
            refuse(exchange, HttpURLConnection.HTTP_UNAVAILABLE, "it is busy with other transfers");
            return;
        }
        boolean found;
        try {
            found = write.run();
        } finally {
            heap.release(permits);
        }
        exchange.sendResponseHeaders(found ? HttpURLConnection.HTTP_OK : HttpURLConnection.HTTP_NOT_FOUND, -1);
    }

    private static DataOutputStream startListing(HttpExchange exchange) throws IOException {
        exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, 0);
        return new DataOutputStream(new BufferedOutputStream(exchange.getResponseBody()));
    }

    private static void endListing(DataOutputStream out) throws IOException {
        out.writeUTF("");
        out.flush();
    }

    /** A client that is still sending when the connection closes would never see the answer. */
    private static void refuse(HttpExchange exchange, int status, String reason) throws IOException {
        ByteStreams.exhaust(ByteStreams.limit(exchange.getRequestBody(), Blob.MAX_BYTES));
        AgentServer.reply(exchange, status, AgentServer.TEXT, reason + "\n");
    }
}
