package dev.lockstep.process.launch;

import com.google.common.base.Splitter;
import java.io.File;

/** Finds interpreters, which a job needs even if its own PATH does not lead to them. */
public final class Programs {
    /** The bash of the agent's own PATH. */
    public static final String BASH = Shell.locate("bash").orElse("bash");

    private Programs() {}

    /**
     * The name as it is if the task's PATH has the program, and otherwise where the agent finds it.
     *
     * @param directory where the task starts, for a relative entry of its PATH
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
