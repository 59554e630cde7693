package dev.lockstep.cli.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.client.internal.NoSuchJobException;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.logformat.LogLayout;
import dev.lockstep.logformat.LogPrinter;
import dev.lockstep.logs.LogAccess;
import dev.lockstep.logs.LogChunk;
import dev.lockstep.logs.LogQuery;
import dev.lockstep.logs.Logs;
import dev.lockstep.logs.MissingLogs;
import dev.lockstep.store.Bundles;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** For {@code --logs}: follows a job's logs on a thread of its own, and passes their lines to a display of its progress. */
public final class LogEcho {
    private static final int BATCH_BYTES = 64 * Limits.KIB;

    private final Thread thread;

    private LogEcho(Thread thread) {
        this.thread = thread;
    }

    /** {@code notes} takes one or more lines, without the last newline. */
    public static LogEcho start(Tree tree, LogAccess access, String job, Consumer<String> notes) {
        Thread thread = new Thread(() -> follow(tree, access, job, notes), "logs");
        thread.setDaemon(true);
        thread.start();
        return new LogEcho(thread);
    }

    /** Once the job has ended, waits until its last lines have been passed on. */
    public void awaitEnd() throws InterruptedException {
        thread.join();
    }

    private static void follow(Tree tree, LogAccess access, String job, Consumer<String> notes) {
        try {
            JobHeader header = new Jobs(tree)
                    .find(job)
                    .orElseThrow(() -> new NoSuchJobException(job))
                    .header();
            LogPrinter printer = new LogPrinter(
                    new Lines(
                            new LogPrefixes(
                                    new Bundles(tree).spec(header.bundle().token())),
                            notes),
                    true,
                    () -> true);
            List<MissingLogs> missing = new Logs(tree, access).follow(job, LogQuery.ALL, printer);
            printer.finish();
            missing.forEach(worker -> notes.accept(LogsCommand.describe(worker)));
        } catch (IOException | InterruptedException | RuntimeException e) {
            // The job's progress and its result do not depend on its logs.
            notes.accept(Text.printable("lockstep: no more logs are shown: " + e.getMessage()));
        }
    }

    /** Lines are passed on in batches, because a terminal's display is drawn again after each note. */
    private static final class Lines implements LogLayout {
        private final LogPrefixes prefixes;
        private final Consumer<String> notes;
        private final StringBuilder batch = new StringBuilder();

        Lines(LogPrefixes prefixes, Consumer<String> notes) {
            this.prefixes = prefixes;
            this.notes = notes;
        }

        @Override
        public boolean needsLines() {
            return true;
        }

        @Override
        public void print(LogChunk.Origin origin, byte[] bytes) {
            int length = bytes.length - (bytes[bytes.length - 1] == '\n' ? 1 : 0);
            batch.append(batch.isEmpty() ? "" : "\n")
                    .append(prefixes.nameOf(origin))
                    .append(" | ")
                    .append(new String(bytes, 0, length, UTF_8));
            if (batch.length() >= BATCH_BYTES) {
                flush();
            }
        }

        @Override
        public void flush() {
            if (!batch.isEmpty()) {
                notes.accept(batch.toString());
                batch.setLength(0);
            }
        }
    }
}
