package dev.lockstep.process.launch;

import com.google.common.base.Splitter;
import java.io.File;

/** Finds a script's interpreter, falling back to the agent's PATH if the task's own PATH does not have it. */
public final class Programs {
    /** The bash of the agent's own PATH. */
    public static final String BASH = Shell.locate("bash").orElse("bash");

    private Programs() {}

    /**
     * Returns the name unchanged if the task's PATH has the program, and otherwise its path on the agent's PATH.
     *
     * @param directory the task's working directory, against which relative PATH entries are resolved
     */
    public static String find(String name, String taskPath, String directory) {
        if (name.contains("/")) {
            return name;
        }
        for (String folder : Splitter.on(':').split(taskPath)) {
            File file = new File(folder.startsWith("/") ? folder : directory + "/" + folder, name);
            if (file.isFile() && file.canExecute()) {
                return name;
            }
        }
        return Shell.locate(name).orElse(name);
    }
}
