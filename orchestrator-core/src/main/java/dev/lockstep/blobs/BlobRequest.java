package dev.lockstep.blobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Preconditions;
import com.google.common.base.Splitter;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;

/**
 * One request to an agent's blobs, which is all in the query of its URL and is signed as such. The body of a {@code PUT}
 * needs no signature, since it must have the hash that the key names.
 *
 * @param shared whether it is for the agent's {@code --artifact-store} rather than its disk
 * @param key of the blob or the scope
 * @param number the offset to open at, or for how many bytes there must be room
 * @param other the key of the set to link to, or the worker to pull from
 */
public record BlobRequest(Operation operation, boolean shared, String key, long number, String other) {
    public static final String PATH = "/blobs";
    public static final String SERVICE = "blobs";

    /** The status for {@link StoreFullException}. */
    public static final int HTTP_FULL = 507;

    /** The methods of {@link BlobStore}, and {@link RemoteBlobStore#pull}. */
    public enum Operation {
        ROOM,
        PUT,
        OPEN,
        LINK,
        VERIFY,
        LIST,
        OWNERS,
        DELETE,
        PULL
    }

    /** Throws {@link IllegalArgumentException} if the query is not a request. */
    public static BlobRequest parse(String query) {
        List<String> fields = Splitter.on('&').splitToList(query);
        Preconditions.checkArgument(fields.size() == 5, "not a request for blobs");
        long number = Long.parseLong(fields.get(3));
        Preconditions.checkArgument(number >= 0, "a negative number");
        return new BlobRequest(
                Operation.valueOf(fields.get(0)),
                Boolean.parseBoolean(fields.get(1)),
                fields.get(2),
                number,
                URLDecoder.decode(fields.get(4), UTF_8));
    }

    public String query() {
        return operation + "&" + shared + "&" + key + "&" + number + "&" + URLEncoder.encode(other, UTF_8);
    }

    /** The blob that the key names. Throws {@link IllegalArgumentException} if it names none. */
    public BlobId blob() {
        return BlobId.parse(key).orElseThrow(() -> new IllegalArgumentException("not the key of a blob"));
    }
}
