package dev.lockstep.blobs;

import com.google.common.base.Preconditions;
import java.util.regex.Pattern;

/** What blobs are deleted with: a run of a phase, or a submission. The key starts with the id of its cluster. */
public record Owner(String key) implements Scope {
    private static final Pattern KEY = Pattern.compile("\\d{1,19}-\\d{1,19}\\.[a-z][A-Za-z0-9-]{0,100}");

    public Owner {
        Preconditions.checkArgument(isKey(key), "not the key of an owner");
    }

    /** A shared folder or bucket may hold other things too, which are left alone. */
    public static boolean isKey(String text) {
        return KEY.matcher(text).matches();
    }
}
