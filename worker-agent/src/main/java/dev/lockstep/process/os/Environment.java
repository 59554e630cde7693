package dev.lockstep.process.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.value.Bytes;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** This JVM's environment variables as bytes. {@link System#getenv} corrupts what the locale cannot decode. */
public final class Environment {
    /**
     * bin/lockstep gives the JVM a UTF-8 locale, and saves the user's LC_ALL in this variable (empty if it was unset).
     */
    private static final String USER_LOCALE = "LOCKSTEP_USER_LC_ALL";

    /** The variables by name. Names are decoded as ISO 8859-1, so each character is one byte. */
    public static final Map<String, Bytes> INHERITED = Collections.unmodifiableMap(readWithUserLocale());

    private Environment() {}

    public static Optional<Bytes> inherited(String name) {
        return Optional.ofNullable(INHERITED.get(name));
    }

    /** Restores the user's LC_ALL, which bin/lockstep overrode for the JVM. */
    public static void restoreLocale(Map<String, String> variables) {
        restoreLocale(variables, "");
    }

    private static <V> void restoreLocale(Map<String, V> variables, V unset) {
        V locale = variables.remove(USER_LOCALE);
        if (locale != null) {
            variables.compute("LC_ALL", (name, ours) -> locale.equals(unset) ? null : locale);
        }
    }

    private static Map<String, Bytes> readWithUserLocale() {
        Map<String, Bytes> variables = read();
        restoreLocale(variables, Bytes.EMPTY);
        return variables;
    }

    private static Map<String, Bytes> read() {
        Map<String, Bytes> variables = new LinkedHashMap<>();
        if (!ProcFiles.isAvailable()) {
            System.getenv().forEach((name, value) -> variables.put(name, Bytes.of(value)));
            return variables;
        }
        for (String entry : ProcFiles.read("self/environ").split("\0", -1)) {
            int equals = entry.indexOf('=');
            if (equals > 0) {
                byte[] value = entry.substring(equals + 1).getBytes(ISO_8859_1);
                variables.putIfAbsent(entry.substring(0, equals), Bytes.wrap(value));
            }
        }
        return variables;
    }
}
