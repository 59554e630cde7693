package dev.lockstep.blobs;

import com.google.common.hash.HashCode;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a blob is in any store. */
public record BlobId(SetId set, HashCode hash) {
    private static final Pattern KEY = Pattern.compile("([^/]+)/(" + SetId.NAME + ")/([0-9a-f]{64})");

    /** Nothing if the text is not a blob's key, as a temporary file's is not. */
    public static Optional<BlobId> parse(String key) {
        Matcher parts = KEY.matcher(key);
        return parts.matches() && Owner.isKey(parts.group(1))
                ? Optional.of(
                        new SetId(new Owner(parts.group(1)), parts.group(2)).blob(HashCode.fromString(parts.group(3))))
                : Optional.empty();
    }

    public String key() {
        return set.key() + "/" + hash;
    }
}
