package dev.lockstep.workspace;

import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;

/** Checks that bytes can be the value of an environment variable. */
public final class VariableValues {
    private VariableValues() {}

    /** Returns the value, or throws if it is too long or contains a NUL. */
    public static Bytes checked(String what, Bytes value) throws TaskFailureException {
        if (value.size() > Limits.VALUE_BYTES) {
            throw new TaskFailureException(what + " is over the limit of " + Text.size(Limits.VALUE_BYTES));
        }
        for (byte character : value.array()) {
            if (character == 0) {
                throw new TaskFailureException(what + " holds a NUL byte, which no variable can");
            }
        }
        return value;
    }
}
