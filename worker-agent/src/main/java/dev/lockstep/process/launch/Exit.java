package dev.lockstep.process.launch;

import dev.lockstep.value.Bytes;
import dev.lockstep.value.Text;

/**
 * How a process ended.
 *
 * @param code as a shell reports it: 126 if it could not run, 127 if it was not found, 128 + n for signal n
 * @param reason a short phrase, such as "exit 3"
 * @param lost whether the lease had expired or the supervisor was closed, so that the code says nothing about the task
 */
public record Exit(int code, String reason, boolean lost) {
    public static final String LEASE_ENDED = "killed when the lease ended";

    static final int CANNOT_RUN = 126;
    static final int NOT_FOUND = 127;
    private static final int KILLED = 128 + 9;

    public static Exit of(int code) {
        // Only the signals whose numbers are the same on every system.
        String cause = switch (code - 128) {
            case 1 -> " (SIGHUP)";
            case 2 -> " (SIGINT)";
            case 3 -> " (SIGQUIT)";
            case 4 -> " (SIGILL: illegal instruction)";
            case 6 -> " (SIGABRT: aborted)";
            case 8 -> " (SIGFPE: arithmetic error)";
            case 9 -> " (SIGKILL: killed, perhaps for lack of memory)";
            case 11 -> " (SIGSEGV: segmentation fault)";
            case 13 -> " (SIGPIPE: a command wrote to a pipe whose reader had ended, as in `sort | head`)";
            case 15 -> " (SIGTERM)";
            default -> "";
        };
        return new Exit(code, "exit " + code + cause, false);
    }

    static Exit cannotRun(String reason) {
        return new Exit(CANNOT_RUN, reason, false);
    }

    static Exit notFound(Bytes program) {
        return new Exit(NOT_FOUND, show(program) + ": command not found", false);
    }

    static Exit notExecutable(Bytes program) {
        return cannotRun(show(program) + ": not executable");
    }

    static Exit noInterpreter(Bytes program) {
        String hint = ": its interpreter was not found (check its #! line, also for a Windows line ending)";
        return new Exit(NOT_FOUND, show(program) + hint, false);
    }

    static Exit noDirectory(Bytes directory) {
        return cannotRun("workdir " + show(directory) + " does not exist or cannot be entered");
    }

    static Exit tooLarge() {
        return cannotRun("the arguments and variables are too large for the operating system");
    }

    /** The exit of processes that were killed for their memory, or would have been. */
    public static Exit overLimit(long memoryBytes) {
        return new Exit(KILLED, "used more than its " + Text.size(memoryBytes), false);
    }

    public Exit asLost() {
        return new Exit(code, LEASE_ENDED, true);
    }

    private static String show(Bytes name) {
        return Text.printable(Text.abbreviate(name.text(), 200));
    }
}
