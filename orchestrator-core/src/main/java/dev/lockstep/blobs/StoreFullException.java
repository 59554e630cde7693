package dev.lockstep.blobs;

import java.io.IOException;

/** A store has no room for what it was given. */
public final class StoreFullException extends IOException {
    private static final long serialVersionUID = 1;

    StoreFullException(String message) {
        super(message);
    }
}
