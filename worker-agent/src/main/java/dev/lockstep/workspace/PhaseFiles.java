package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.job.definition.Command;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.HashMap;
import java.util.Map;

/** The inputs and scripts of one opening of a phase. */
public final class PhaseFiles {

    private static final String SCRIPT = "script";

    private final Scratch scratch;
    private final Disk disk;
    private final FolderTemplate inputs;
    private final boolean ownsInputs;
    private final Map<String, FolderTemplate> scripts = new HashMap<>();

    /** Phases without inputs share one template, which they do not own, so that opening one makes no folder. */
    PhaseFiles(Scratch scratch, Disk disk, FolderTemplate inputs, boolean ownsInputs) {
        this.scratch = scratch;
        this.disk = disk;
        this.inputs = inputs;
        this.ownsInputs = ownsInputs;
    }

    /**
     * Gives an attempt its copies.
     *
     * @throws TaskFault if the disk works, but has no room for another copy of the inputs
     */
    public PrivateFiles lend(Command command) throws IOException, TaskFault {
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

    private FolderTemplate.Copy copyInputs() throws IOException, TaskFault {
        try {
            return inputs.take();
        } catch (IOException e) {
            // A full disk fails a write with a plain IOException; the subclass is for a file that cannot be made.
            if (!ownsInputs || e instanceof FileSystemException || disk.probe() != null) {
                throw e;
            }
            throw new TaskFault("its inputs do not fit on the worker's disk, which needs a copy for each running task ("
                    + e.getMessage() + ")");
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
