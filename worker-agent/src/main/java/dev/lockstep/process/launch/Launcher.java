package dev.lockstep.process.launch;

import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.process.tree.ProcessTag;
import java.io.IOException;
import java.util.function.LongConsumer;

/** Starts processes. {@link NativeLauncher} is the fast implementation, and {@link PortableLauncher} the fallback. */
public interface Launcher {
    /**
     * Starts a process that carries the tag.
     *
     * @param registerPid gives the watchdog the new pid; called if the watchdog might not find the process by its tag
     * @throws IOException if the machine lacks the resources to start any process now
     */
    RootProcess launch(ProcessSpec spec, ProcessTag tag, LongConsumer registerPid)
            throws CannotRunException, IOException;

    /** How many files this JVM may have open. */
    default long openFilesLimit() {
        return KernelLimits.openFilesLimit();
    }
}
