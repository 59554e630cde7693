package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Replaces secrets with stars. It holds back only what may yet turn out to be the start of one. */
final class MaskingStream extends OutputStream {
    private static final byte[] STARS = "***".getBytes(UTF_8);

    private final OutputStream target;
    private final List<byte[]> secrets;
    private final BitSet firstBytes = new BitSet();
    private byte[] held = new byte[0];

    /** How many of the held bytes belong to a secret whose stars are written. Secrets may overlap. */
    private int hidden;

    private boolean replaced;

    MaskingStream(OutputStream target, List<byte[]> secrets) {
        this.target = target;
        this.secrets = secrets;
        secrets.forEach(secret -> firstBytes.set(Byte.toUnsignedInt(secret[0])));
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
        byte[] text = Arrays.copyOf(held, held.length + length);
        System.arraycopy(bytes, from, text, held.length, length);
        pass(text, false);
    }

    private void pass(byte[] text, boolean last) throws IOException {
        ByteArrayOutputStream safe = new ByteArrayOutputStream(text.length);
        int plainFrom = hidden;
        int at = 0;
        for (; at < text.length; at++) {
            if (!firstBytes.get(Byte.toUnsignedInt(text[at]))) {
                continue;
            }
            int longest = longestSecretAt(text, at, last);
            if (at + longest > text.length) {
                break;
            }
            if (longest > 0 && at >= plainFrom) {
                safe.write(text, plainFrom, at - plainFrom);
                safe.write(STARS);
                replaced = true;
            }
            plainFrom = longest > 0 ? Math.max(plainFrom, at + longest) : plainFrom;
        }
        safe.write(text, plainFrom, Math.max(0, at - plainFrom));
        hidden = Math.max(0, plainFrom - at);
        held = Arrays.copyOfRange(text, at, text.length);
        safe.writeTo(target);
    }

    boolean hasReplaced() {
        return replaced;
    }

    /** The length of the longest secret that starts here, or that may if more follows. */
    private int longestSecretAt(byte[] text, int at, boolean last) {
        int longest = 0;
        for (byte[] secret : secrets) {
            int known = Math.min(secret.length, text.length - at);
            if ((known == secret.length || !last) && Arrays.equals(secret, 0, known, text, at, at + known)) {
                longest = Math.max(longest, secret.length);
            }
        }
        return longest;
    }

    @Override
    public void close() throws IOException {
        try (target) {
            pass(held, true);
        }
    }
}
