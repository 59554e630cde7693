package dev.lockstep.job.protocol;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The name of a request in the inbox. It carries the sender, so that a request's own JSON is what format 1 reads. */
public final class RequestToken {
    private RequestToken() {}

    /** {@code unique} is letters, digits and dashes. */
    public static String of(String unique, String sender) {
        return unique + "_" + HexFormat.of().formatHex(sender.getBytes(StandardCharsets.UTF_8));
    }

    /** Null if a program of format 1 sent it. */
    public static @Nullable String senderOf(String token) {
        return token.matches("[^_]+_([0-9a-f]{2}){1,1000}+")
                ? new String(HexFormat.of().parseHex(token.substring(token.indexOf('_') + 1)), StandardCharsets.UTF_8)
                : null;
    }
}
