package dev.lockstep.process.launch;

/** A process cannot start because of its {@link ProcessSpec}, not because the machine lacks resources. */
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
