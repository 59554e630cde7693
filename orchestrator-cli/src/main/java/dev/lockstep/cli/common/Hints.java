package dev.lockstep.cli.common;

/**
 * Adds the user's options to the commands that output suggests, so that they reach the same jobs as the command that
 * printed them.
 *
 * @param options the options to append, each preceded by a space
 */
public record Hints(String options) {
    public static final Hints PLAIN = new Hints("");

    /** A wait reason may end with this and a command. The coordinator writes it without knowing the user's options. */
    private static final String SUGGESTION = "continue with: lockstep ";

    /** A complete command line. The arguments must already be quoted for a shell. */
    public String command(String arguments) {
        return "lockstep " + arguments + options;
    }

    /** A wait reason, with the options appended if it ends in a suggested command. */
    public String waitingFor(String reason) {
        return reason.contains(SUGGESTION) ? reason + options : reason;
    }
}
