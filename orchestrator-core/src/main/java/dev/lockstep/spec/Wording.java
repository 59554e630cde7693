package dev.lockstep.spec;

import dev.lockstep.job.Text;

/** Pieces of messages. */
final class Wording {
    private static final int QUOTED_CHARACTERS = 80;

    private Wording() {}

    /** A user's text, short and on one line. */
    static String quote(String text) {
        return "'" + Text.printable(Text.abbreviate(text, QUOTED_CHARACTERS)) + "'";
    }
}
