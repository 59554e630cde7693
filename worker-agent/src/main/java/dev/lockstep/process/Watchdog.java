package dev.lockstep.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import dev.lockstep.process.launch.Shell;
import dev.lockstep.process.os.Cgroups;
import dev.lockstep.process.os.ProcNumber;
import dev.lockstep.process.os.TaskLimits;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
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
    private final BufferedReader output;

    /** The launches that it has not killed; null until it has begun to kill. */
    private @Nullable Set<Long> spared;

    /**
     * The processes to kill.
     *
     * @param cgroupPrefix see {@link Cgroups#prefix}; empty if there are no cgroups
     */
    record Subject(int supervisorId, boolean hasProc, String cgroupPrefix) {}

    /** Starts the script, and returns when it reports that it is ready. */
    Watchdog(Subject subject) throws IOException {
        uptime = subject.hasProc() ? UPTIME : null;
        // Passing the script in a variable keeps it out of ps, and keeps `pkill -f lockstep` from matching it.
        List<String> command = Shell.detached(
                "-c",
                "eval \"$SCRIPT\"",
                "task-watchdog",
                Integer.toString(subject.supervisorId()),
                subject.hasProc() ? "proc" : "ps",
                uptime == null ? "date" : "uptime",
                Integer.toString(TaskLimits.AGENT_OOM_SCORE),
                subject.cgroupPrefix());
        ProcessBuilder builder = new ProcessBuilder(command).directory(new File("/"));
        builder.environment().put("SCRIPT", SCRIPT);
        builder.environment().put("LC_ALL", "C");
        process = builder.redirectError(Redirect.DISCARD).start();
        output = process.inputReader(UTF_8);
        if (!"ready".equals(output.readLine())) {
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

    void setGrace(long launch, long rootPid, long nanos) {
        send("grace " + launch + " " + rootPid + " " + Math.min(nanos / NANOS_PER_TICK, MAX_TICKS));
    }

    void forget(long launch) {
        send("forget " + launch);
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
        synchronized (output) {
            readOutput();
            return spared != null;
        }
    }

    /** Whether the watchdog has begun to kill this launch, which it too prints first. */
    boolean hasKilled(long launch) {
        synchronized (output) {
            readOutput();
            return spared != null && !spared.contains(launch);
        }
    }

    private void readOutput() {
        try {
            while (output.ready()) {
                List<String> words = Splitter.on(' ').omitEmptyStrings().splitToList(output.readLine());
                Set<Long> launches = words.stream().skip(1).map(Long::valueOf).collect(Collectors.toSet());
                spared = spared == null ? launches : Set.copyOf(Sets.difference(spared, launches));
            }
        } catch (IOException closed) {
            spared = Set.of();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action deals with its own failures.
    void onDeath(Runnable action) {
        process.onExit().thenRun(action);
    }

    /** Returns once it can kill nothing more. What it has printed can still be read. */
    void halt() throws InterruptedIOException {
        process.toHandle().destroyForcibly();
        try {
            process.waitFor();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while the watchdog ended");
        }
    }

    void stop() {
        process.destroyForcibly();
    }
}
