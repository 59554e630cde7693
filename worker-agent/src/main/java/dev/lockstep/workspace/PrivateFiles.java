package dev.lockstep.workspace;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** One attempt's private copies of its inputs and script. Close it when the attempt's processes have ended. */
public final class PrivateFiles implements AutoCloseable {

    private final Path inputs;
    private final @Nullable Path script;
    private final Runnable release;

    PrivateFiles(Path inputs, @Nullable Path script, Runnable release) {
        this.inputs = inputs;
        this.script = script;
        this.release = release;
    }

    /** The folder {@code LOCKSTEP_INPUTS}. */
    public Path inputs() {
        return inputs;
    }

    /** The file with the text of a command that has a {@code shell}. */
    public Path script() {
        return requireNonNull(script, "the command needs no script file");
    }

    @Override
    public void close() {
        release.run();
    }
}
