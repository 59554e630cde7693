package dev.lockstep.cli.display;

import dev.lockstep.cli.common.Hints;
import dev.lockstep.cli.common.Terminal;
import dev.lockstep.client.JobStatus;
import java.time.Instant;

/** Shows a job's progress on standard error. Safe for use by many threads. */
public interface Display extends AutoCloseable {
    /** A live picture on a terminal, and plain lines anywhere else. */
    static Display on(Terminal terminal, Hints hints) {
        return Screen.behindStandardError()
                .<Display>map(screen -> new LiveDisplay(terminal, screen, hints))
                .orElseGet(() -> new PlainDisplay(terminal::note, hints));
    }

    /** Takes the latest status. It is called several times a second, also when nothing has changed. */
    void show(JobStatus job, Instant now);

    /** Says something that stays. */
    void note(String line);

    /** Shows how the job ended, with its warnings and failures. */
    void conclude(JobStatus job, Instant now);

    /** Takes away whatever was only meant for the moment. */
    @Override
    void close();
}
