package dev.lockstep.cli.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.Main;
import dev.lockstep.cli.common.Terminal;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * A {@code lockstep} command in the test's JVM. Its thread is a daemon, so that a command that hangs cannot block the
 * exit.
 */
public final class InProcessCommand {
    private final String command;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final FutureTask<Integer> exitCode;

    InProcessCommand(List<String> commonOptions, List<String> arguments) {
        command = "lockstep " + String.join(" ", arguments);
        String[] all = Stream.concat(commonOptions.stream(), arguments.stream()).toArray(String[]::new);
        exitCode = new FutureTask<>(() -> Main.execute(new Terminal(out, err), all));
        Thread thread = new Thread(exitCode, command);
        thread.setDaemon(true);
        thread.start();
    }

    /** Waits until standard output has the text. Fails at once if the command ends without it. */
    public InProcessCommand awaitText(String text) {
        return awaitText(out, text);
    }

    /** The same for standard error, where progress goes. */
    public InProcessCommand awaitProgress(String text) {
        return awaitText(err, text);
    }

    private InProcessCommand awaitText(ByteArrayOutputStream stream, String text) {
        Sandbox.eventually("'" + text + "' from " + command)
                .until(() -> exitCode.isDone() || stream.toString(UTF_8).contains(text));
        assertThat(stream.toString(UTF_8)).as("%s%n%s", command, err).contains(text);
        return this;
    }

    public Result await() {
        try {
            int code = exitCode.get(Sandbox.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            return new Result(command, code, out.toString(UTF_8), err.toString(UTF_8));
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            throw new AssertionError(command + " did not end:\n" + out + err, e);
        }
    }

    /** Ends a command that would go on for ever, and returns its standard output. */
    public String interrupt() {
        exitCode.cancel(true);
        return out.toString(UTF_8);
    }
}
