package dev.lockstep.workspace;

import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;

/** What can be the value of a variable. */
public final class Values {
    private Values() {}

    /** The value, unless it is too long or holds a NUL. */
    public static Bytes checked(String what, Bytes value) throws TaskFault {
        if (value.size() > Limits.VALUE_BYTES) {
            throw new TaskFault(what + " is over the limit of " + Text.size(Limits.VALUE_BYTES));
        }
        for (byte character : value.array()) {
            if (character == 0) {
                throw new TaskFault(what + " holds a NUL byte, which no variable can");
            }
        }
        return value;
    }
}
