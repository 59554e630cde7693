package dev.lockstep.coordination;

import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;

/** Validates the name of a gate, a lock, a barrier or a worker. */
public final class NodeNames {
    private NodeNames() {}

    /** Returns the name if it is valid, and otherwise throws a refusal that calls it a {@code kind}'s name. */
    public static String check(String kind, String name) {
        if (name.isBlank()) {
            throw new RefusedException("a " + kind + "'s name cannot be empty");
        }
        if (name.codePointCount(0, name.length()) > Limits.NAME_CHARACTERS) {
            throw new RefusedException(
                    "a " + kind + "'s name may have at most " + Text.count(Limits.NAME_CHARACTERS, "character"));
        }
        if (!Text.printable(name).equals(name)) {
            throw new RefusedException("a " + kind + "'s name cannot hold control characters: " + Text.printable(name));
        }
        return name;
    }
}
