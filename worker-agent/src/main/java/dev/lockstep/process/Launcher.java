package dev.lockstep.process;

import java.io.IOException;
import java.util.function.LongConsumer;

/** A way to start processes. */
interface Launcher {
    /**
     * Starts a process.
     *
     * @param announce tells the watchdog a pid; for launchers that may run where marks cannot be seen
     * @throws IOException if the machine cannot start any process just now
     */
    Leader launch(ProcessSpec spec, Mark mark, LongConsumer announce) throws CannotRunException, IOException;
}
