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

/**
 * Starts {@code watchdog.sh} and sends it commands. The script kills a supervisor's processes when the lease expires or
 * the JVM dies. It runs in its own session, so that signals from a terminal do not reach it.
 */
final class Watchdog {
    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
    private static final long NANOS_PER_TICK = 10_000_000;

    /** About 100 days, a timeout that every version of bash accepts. */
    private static final long MAX_TICKS = 1_000_000_000;

    /** The only monotonic clock that bash can read. Where it is missing, the JVM and the script use the wall clock. */
    private static final @Nullable ProcNumber UPTIME = ProcNumber.open("/proc/uptime");

    /** Read once, because an upgrade may replace the jar under a running agent. */
    private static final String SCRIPT = readScript();

    private final Process process;
    private final @Nullable ProcNumber uptime;

    /** Starts the script, and returns when it reports that it is ready. */
    Watchdog(int supervisorId, boolean hasProc) throws IOException {
        uptime = hasProc ? UPTIME : null;
        // Passing the script in a variable keeps it out of ps, and keeps `pkill -f lockstep` from matching it.
        List<String> command = Shell.detached(
                "-c",
                "eval \"$SCRIPT\"",
                "task-watchdog",
                Integer.toString(supervisorId),
                hasProc ? "proc" : "ps",
                uptime == null ? "date" : "uptime",
                Integer.toString(TaskLimits.AGENT_OOM_SCORE));
        ProcessBuilder builder = new ProcessBuilder(command).directory(new File("/"));
        builder.environment().put("SCRIPT", SCRIPT);
        builder.environment().put("LC_ALL", "C");
        process = builder.redirectError(Redirect.DISCARD).start();
        byte[] readyLine = "ready\n".getBytes(UTF_8);
        if (!Arrays.equals(process.getInputStream().readNBytes(readyLine.length), readyLine)) {
            stop();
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

    /** Sets the deadline. It is sent as an absolute time, so that a delay in delivery cannot lengthen the lease. */
    void setDeadline(long deadlineNanos) {
        try {
            // The watchdog's clock is read first, so a pause between the two readings can only shorten the lease.
            long now = uptime == null ? System.currentTimeMillis() / 10 : uptime.read();
            send("until " + (now + Math.min((deadlineNanos - System.nanoTime()) / NANOS_PER_TICK, MAX_TICKS)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void add(long rootPid) {
        send("add " + rootPid);
    }

    void drop(long rootPid) {
        send("drop " + rootPid);
    }

    void resume(long pid) {
        send("resume " + pid);
    }

    private synchronized void send(String command) {
        try {
            process.getOutputStream().write((command + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            LOG.debug("The watchdog is dead; its replacement will be sent the current state", e);
        }
    }

    /**
     * Whether the watchdog has begun to kill. It prints a line first, so this is true before any process dies from it.
     */
    boolean hasFired() {
        try {
            return process.getInputStream().available() > 0;
        } catch (IOException closed) {
            return true;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action deals with its own failures.
    void onDeath(Runnable action) {
        process.onExit().thenRun(action);
    }

    void stop() {
        process.destroyForcibly();
    }
}
