package dev.lockstep.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Shows an agent that an HTTP request comes from a holder of the cluster's key. It is valid for a few minutes. */
public final class RequestSignature {
    public static final String HEADER = "Lockstep-Signature";

    /** Long enough for hosts whose clocks are a little apart. */
    public static final Duration VALIDITY = Duration.ofMinutes(5);

    private RequestSignature() {}

    /** {@code service} keeps a request for one of an agent's services from being replayed to another. */
    public static String sign(ClusterKey key, String service, byte[] request, Instant now) {
        return signature(key, service, request, now.plus(VALIDITY).getEpochSecond());
    }

    public static boolean isValid(
            ClusterKey key, String service, byte[] request, @Nullable String signature, Instant now) {
        if (signature == null || !signature.matches("\\d{1,18}:.+")) {
            return false;
        }
        long expires = Long.parseLong(signature.substring(0, signature.indexOf(':')));
        return now.getEpochSecond() <= expires
                && MessageDigest.isEqual(
                        signature(key, service, request, expires).getBytes(UTF_8), signature.getBytes(UTF_8));
    }

    private static String signature(ClusterKey key, String service, byte[] request, long expires) {
        return expires + ":"
                + key.hmac(service + " " + expires + " " + Base64.getEncoder().encodeToString(request));
    }
}
