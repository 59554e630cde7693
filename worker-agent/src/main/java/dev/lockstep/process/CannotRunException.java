package dev.lockstep.process;

/** A process cannot start, by the fault of what was asked for rather than of the machine. */
final class CannotRunException extends Exception {
    private final transient Exit exit;

    CannotRunException(Exit exit) {
        super(exit.reason());
        this.exit = exit;
    }

    Exit exit() {
        return exit;
    }
}
