package dev.lockstep.process.launch;

import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.process.tree.ProcessTag;
import java.io.IOException;
import java.util.function.LongConsumer;

/** A way to start processes. */
public interface Launcher {
    /**
     * Starts a process.
     *
     * @param announce tells the watchdog a pid; for where it might not see the mark
     * @throws IOException if the machine cannot start any process just now
     */
    RootProcess launch(ProcessSpec spec, ProcessTag mark, LongConsumer announce) throws CannotRunException, IOException;

    /** How many files this JVM may have open. */
    default long openFilesLimit() {
        return KernelLimits.openFilesLimit();
    }
}
