package dev.lockstep.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.process.launch.Shell;
import dev.lockstep.process.os.ProcNumber;
import dev.lockstep.process.os.TaskLimits;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The JVM's end of watchdog.sh, which runs in a session of its own, where the signals of a terminal do not reach. */
final class Watchdog {
    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
    private static final long NANOS_PER_TICK = 10_000_000;

    /** About 100 days, which any bash can wait for. */
    private static final long MOST_TICKS = 1_000_000_000;

    /** The one steady clock that bash can read. Without it both ends use the time of day. */
    private static final @Nullable ProcNumber UPTIME = ProcNumber.open("/proc/uptime");

    /** Read once, because an upgrade may replace the jar under a running agent. */
    private static final String SCRIPT = readScript();

    private final Process process;
    private final @Nullable ProcNumber uptime;

    /** Returns once the watchdog is on guard. */
    Watchdog(int supervisor, boolean hasProc) throws IOException {
        uptime = hasProc ? UPTIME : null;
        // The script travels as a variable to keep it out of listings, and out of reach of `pkill -f lockstep`.
        List<String> command = Shell.detached(
                "-c",
                "eval \"$SCRIPT\"",
                "task-watchdog",
                Integer.toString(supervisor),
                hasProc ? "proc" : "ps",
                uptime == null ? "date" : "uptime",
                Integer.toString(TaskLimits.AGENT_OOM_SCORE));
        ProcessBuilder builder = new ProcessBuilder(command).directory(new File("/"));
        builder.environment().put("SCRIPT", SCRIPT);
        builder.environment().put("LC_ALL", "C");
        process = builder.redirectError(Redirect.DISCARD).start();
        byte[] greeting = "ready\n".getBytes(UTF_8);
        if (!Arrays.equals(process.getInputStream().readNBytes(greeting.length), greeting)) {
            dismiss();
            throw new IOException("the watchdog did not start; it needs bash, and setsid or perl");
        }
    }

    private static String readScript() {
        try (InputStream script = requireNonNull(Watchdog.class.getResourceAsStream("watchdog.sh"))) {
            return new String(script.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends a time rather than a duration, so that no delay on the way can lengthen the lease. */
    void allowUntil(long deadlineNanos) {
        try {
            // The watchdog's clock is read first, so a pause between the two readings errs on the early side.
            long now = uptime == null ? System.currentTimeMillis() / 10 : uptime.read();
            send("until " + (now + Math.min((deadlineNanos - System.nanoTime()) / NANOS_PER_TICK, MOST_TICKS)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void add(long leader) {
        send("add " + leader);
    }

    void drop(long leader) {
        send("drop " + leader);
    }

    void resume(long pid) {
        send("resume " + pid);
    }

    private synchronized void send(String order) {
        try {
            process.getOutputStream().write((order + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            LOG.debug("The watchdog is dead, and its successor will be told instead", e);
        }
    }

    /** It says so before it kills, so this is true by the time that any death by its hand can be seen. */
    boolean hasFired() {
        try {
            return process.getInputStream().available() > 0;
        } catch (IOException dismissed) {
            return true;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action deals with its own failures.
    void onDeath(Runnable action) {
        process.onExit().thenRun(action);
    }

    void dismiss() {
        process.destroyForcibly();
    }
}
