package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Replaces secrets with {@code ***}. It buffers only bytes that could be the start of a secret. */
final class MaskingStream extends OutputStream {
    private static final byte[] STARS = "***".getBytes(UTF_8);

    private final OutputStream target;
    private final List<byte[]> secrets;
    private final BitSet firstBytes = new BitSet();
    private byte[] buffered = new byte[0];

    /** How many of the buffered bytes belong to a secret that is already masked. Secrets may overlap. */
    private int alreadyMasked;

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
        byte[] text = Arrays.copyOf(buffered, buffered.length + length);
        System.arraycopy(bytes, from, text, buffered.length, length);
        maskAndWrite(text, false);
    }

    private void maskAndWrite(byte[] text, boolean last) throws IOException {
        ByteArrayOutputStream safe = new ByteArrayOutputStream(text.length);
        int plainFrom = alreadyMasked;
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
        alreadyMasked = Math.max(0, plainFrom - at);
        buffered = Arrays.copyOfRange(text, at, text.length);
        safe.writeTo(target);
    }

    boolean hasReplaced() {
        return replaced;
    }

    /** The length of the longest secret that starts here, or that could start here if more input follows. */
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
            maskAndWrite(buffered, true);
        }
    }
}
