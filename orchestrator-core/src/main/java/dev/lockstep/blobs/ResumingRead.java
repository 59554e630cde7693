package dev.lockstep.blobs;

import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Optional;

/** Reads one blob, and asks for the rest of it each time that the transfer breaks. */
final class ResumingRead {
    /** Of those that bring no byte, in a row. */
    private static final int FRUITLESS_TRIES = 2;

    private final BlobStore store;
    private final BlobId blob;
    private byte[] content = {};
    private int filled;

    ResumingRead(BlobStore store, BlobId blob) {
        this.store = store;
        this.blob = blob;
    }

    Optional<Blob> run() throws IOException {
        for (int fruitless = 0; ; ) {
            int before = filled;
            try {
                return readRest() ? Optional.of(Blob.checked(blob.hash(), content)) : Optional.empty();
            } catch (IOException e) {
                fruitless = filled > before ? 0 : fruitless + 1;
                // A store that has been silent for a whole timeout is left for another that has the blob.
                if (e instanceof DamagedBlobException
                        || e instanceof InterruptedIOException
                        || fruitless == FRUITLESS_TRIES) {
                    throw e;
                }
            }
        }
    }

    private boolean readRest() throws IOException {
        try (OpenBlob rest = store.open(blob, filled).orElse(null)) {
            if (rest == null) {
                return false;
            }
            if (rest.remaining() < 0 || filled + rest.remaining() > Blob.MAX_BYTES) {
                throw new DamagedBlobException();
            }
            if (filled == 0) {
                content = Blob.allocate((int) rest.remaining());
            }
            while (filled < content.length) {
                int count = rest.content().read(content, filled, Math.min(Slices.BYTES, content.length - filled));
                if (count < 0) {
                    throw new EOFException("the transfer broke off");
                }
                filled += count;
            }
            return true;
        }
    }
}
