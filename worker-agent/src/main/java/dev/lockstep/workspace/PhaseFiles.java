package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.job.definition.Command;
import dev.lockstep.value.FileErrors;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.HashMap;
import java.util.Map;

/** The inputs and script files of one open phase, of which each attempt gets private copies. */
public final class PhaseFiles {

    private static final String SCRIPT = "script";

    private final Scratch scratch;
    private final Disk disk;
    private final FolderTemplate inputs;
    private final boolean ownsInputs;
    private final Map<String, FolderTemplate> scripts = new HashMap<>();

    /** Phases without inputs share one empty template, so that preparing them creates no folder. They do not own it. */
    PhaseFiles(Scratch scratch, Disk disk, FolderTemplate inputs, boolean ownsInputs) {
        this.scratch = scratch;
        this.disk = disk;
        this.inputs = inputs;
        this.ownsInputs = ownsInputs;
    }

    /**
     * Gives an attempt its copies.
     *
     * @throws TaskFailureException if the disk works, but has no room for another copy of the inputs
     */
    public PrivateFiles copyFor(Command command) throws IOException, TaskFailureException {
        FolderTemplate.Copy input = copyInputs();
        if (!(command instanceof Command.Script script) || script.shell().isEmpty()) {
            return new PrivateFiles(input.folder(), null, () -> inputs.release(input));
        }
        try {
            FolderTemplate template = templateOf(script.text());
            FolderTemplate.Copy text = template.take();
            return new PrivateFiles(input.folder(), text.folder().resolve(SCRIPT), () -> {
                inputs.release(input);
                template.release(text);
            });
        } catch (IOException e) {
            inputs.release(input);
            throw e;
        }
    }

    private FolderTemplate.Copy copyInputs() throws IOException, TaskFailureException {
        try {
            return inputs.take();
        } catch (IOException e) {
            // A full disk causes a plain IOException. A FileSystemException means that a file could not be created.
            if (!ownsInputs || e instanceof FileSystemException || disk.probe() != null) {
                throw e;
            }
            throw new TaskFailureException(
                    "its inputs do not fit on the worker's disk, which needs a copy for each running task ("
                            + FileErrors.reason(e) + ")");
        }
    }

    private synchronized FolderTemplate templateOf(String text) throws IOException {
        FolderTemplate template = scripts.get(text);
        if (template == null) {
            template = new FolderTemplate(scratch, SCRIPT);
            template.nextContent().write(text.getBytes(UTF_8));
            template.endFile(SCRIPT);
            scripts.put(text, template);
        }
        return template;
    }

    synchronized boolean isEmpty() {
        return !ownsInputs && scripts.isEmpty();
    }

    synchronized void delete() {
        scripts.values().forEach(FolderTemplate::delete);
        if (ownsInputs) {
            inputs.delete();
        }
    }
}
