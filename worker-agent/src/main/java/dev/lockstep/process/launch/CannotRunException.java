package dev.lockstep.process.launch;

/** A process cannot start, by the fault of what was asked for rather than of the machine. */
public final class CannotRunException extends Exception {
    private final transient Exit exit;

    CannotRunException(Exit exit) {
        super(exit.reason());
        this.exit = exit;
    }

    public Exit exit() {
        return exit;
    }
}
