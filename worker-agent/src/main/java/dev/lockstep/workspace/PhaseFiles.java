package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The inputs and scripts of one opening of a phase. */
public final class PhaseFiles {
    private final Scratch scratch;
    private final Map<String, Path> scripts = new HashMap<>();
    private @Nullable Path inputs;

    PhaseFiles(Scratch scratch) {
        this.scratch = scratch;
    }

    synchronized Path newInputs() throws IOException {
        inputs = scratch.newPath("inputs");
        return inputs;
    }

    public synchronized Path inputs() {
        return inputs == null ? scratch.emptyFolder() : inputs;
    }

    /** A file with this text, written for the first task that asks. */
    public synchronized Path script(String text) throws IOException {
        Path script = scripts.get(text);
        if (script == null) {
            script = Files.write(scratch.newPath("script"), text.getBytes(UTF_8));
            scripts.put(text, script);
        }
        return script;
    }

    public synchronized boolean isEmpty() {
        return inputs == null && scripts.isEmpty();
    }

    public synchronized void delete() {
        scripts.values().forEach(Folders::delete);
        if (inputs != null) {
            Folders.delete(inputs);
        }
    }
}
