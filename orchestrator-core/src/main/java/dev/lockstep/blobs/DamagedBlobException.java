package dev.lockstep.blobs;

import java.io.IOException;

/** What was read does not have the hash that was asked for. */
public final class DamagedBlobException extends IOException {
    private static final long serialVersionUID = 1;

    DamagedBlobException() {
        super("the content does not match its hash");
    }
}
