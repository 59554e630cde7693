package dev.lockstep.cli.common;

/**
 * Completes the commands that output suggests, so that they reach the same jobs as the command that printed them.
 *
 * @param options what to add to such a command, each after a space
 */
public record Hints(String options) {
    public static final Hints PLAIN = new Hints("");

    /** The coordinator, which cannot know a user's options, ends a reason for waiting with this and a command. */
    private static final String SUGGESTION = "continue with: lockstep ";

    /** A whole command, given its arguments as a shell would take them. */
    public String command(String arguments) {
        return "lockstep " + arguments + options;
    }

    /** Why a job waits, with any command that it suggests completed. */
    public String waitingFor(String reason) {
        return reason.contains(SUGGESTION) ? reason + options : reason;
    }
}
