package dev.lockstep.blobs;

import com.google.common.base.Preconditions;
import com.google.common.hash.HashCode;
import java.util.regex.Pattern;

/** The blobs of one set of files, such as an attempt's artifacts. A set is copied whole, and shares no blob's key. */
public record SetId(Owner owner, String name) implements Scope {
    static final String NAME = "\\w[\\w.-]{0,200}";

    private static final Pattern NAME_PATTERN = Pattern.compile(NAME);

    public SetId {
        Preconditions.checkArgument(NAME_PATTERN.matcher(name).matches(), "not the name of a set");
    }

    public static SetId parse(String key) {
        int slash = key.indexOf('/');
        Preconditions.checkArgument(slash > 0, "not the key of a set");
        return new SetId(new Owner(key.substring(0, slash)), key.substring(slash + 1));
    }

    @Override
    public String key() {
        return owner.key() + "/" + name;
    }

    public BlobId blob(HashCode hash) {
        return new BlobId(this, hash);
    }
}
