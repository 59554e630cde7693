package dev.lockstep.cli.harness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.value.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A process that a {@link Sandbox} started. Its output goes to files, so it never waits for a reader. */
public final class Running {
    private final String command;
    private final Process process;
    private final Path out;
    private final Path err;

    Running(String command, Process process, Path out, Path err) {
        this.command = command;
        this.process = process;
        this.out = out;
        this.err = err;
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public List<ProcessHandle> descendants() {
        return process.descendants().toList();
    }

    /** Standard output so far. */
    public String out() {
        return Sandbox.read(out);
    }

    /** Standard error so far. */
    public String err() {
        return Sandbox.read(err);
    }

    /** Waits until standard output or error has the text. Fails at once if the process ends without it. */
    public Running awaitText(String text) {
        Sandbox.eventually("'" + text + "' from " + command).until(() -> !isAlive() || (out() + err()).contains(text));
        assertThat(out() + err()).as(command).contains(text);
        return this;
    }

    /** Sends a signal by name, such as TERM, INT, STOP or CONT. */
    public Running signal(String name) {
        Sandbox.signal(pid(), name);
        return this;
    }

    /** As {@code kill -9} does: only this process, not its children. Returns once it is gone. */
    public Result kill() {
        process.destroyForcibly();
        return await();
    }

    /** Sends TERM, and waits for the end. */
    public Result stop() {
        process.destroy();
        return await();
    }

    public Result await() {
        try {
            assertThat(process.waitFor(Sandbox.TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                    .as("the end of %s", command)
                    .isTrue();
        } catch (InterruptedException e) {
            throw new AssertionError("interrupted while waiting for " + command, e);
        }
        return new Result(command, process.exitValue(), out(), err());
    }

    @Override
    public String toString() {
        return command;
    }

    /** What to show when a test fails. */
    String summary() {
        String state = isAlive() ? "running" : "exit " + process.exitValue();
        return "$ " + command + "  [pid " + pid() + ", " + state + "]\n" + lastLines(out(), "out")
                + lastLines(err(), "err");
    }

    private static String lastLines(String text, String stream) {
        List<String> lines = text.lines().toList();
        return lines.subList(Math.max(0, lines.size() - 60), lines.size()).stream()
                .map(line -> "  " + stream + "| " + Text.abbreviate(line, 300) + "\n")
                .collect(Collectors.joining());
    }
}
