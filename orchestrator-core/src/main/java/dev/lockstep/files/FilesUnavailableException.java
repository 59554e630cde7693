package dev.lockstep.files;

import dev.lockstep.value.ErrorKind;
import dev.lockstep.value.ExpectedException;

/** Files cannot be read from, or sent to, the agents or the store that should have them. The message names each. */
public final class FilesUnavailableException extends ExpectedException {
    private static final long serialVersionUID = 1;

    private final boolean temporary;

    public FilesUnavailableException(String message, boolean temporary) {
        super(message, null);
        this.temporary = temporary;
    }

    /** Whether waiting can help, because a holder is only away or does not answer. */
    public boolean isTemporary() {
        return temporary;
    }

    @Override
    public ErrorKind kind() {
        return ErrorKind.FILES_UNAVAILABLE;
    }
}
