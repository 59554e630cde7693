package dev.lockstep.cli.coordination;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.Session;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * A command that holds something for as long as its session lives, and may run a user's CMD meanwhile. However it ends,
 * CMD is dead first and the session is closed after, which lets others go on at once.
 */
abstract class GuardedCommand extends Subcommand {
    @Spec
    private CommandSpec spec;

    @Parameters(index = "1..*", paramLabel = "CMD", description = "A program and its arguments, after --.")
    private List<String> command = new ArrayList<>();

    @Option(
            names = "--session-timeout",
            order = 50,
            paramLabel = "D",
            description = "How long this process may be silent before it counts as dead (30s).")
    private Duration sessionTimeout = ClusterAddress.DEFAULT_SESSION_TIMEOUT;

    /** Refuses wrong arguments, before anything is changed. */
    abstract void check();

    /** What is held, as in "lost lock deploy". */
    abstract String held();

    /** Does the work, on a thread that is abandoned if a signal comes or the session is lost. */
    abstract int coordinate(Session session, LeasedProcess guard) throws IOException, InterruptedException;

    /** Gives up whatever the end of the session would not. CMD is dead by now. */
    void release() {}

    final List<String> command() {
        return command;
    }

    /** How this process is shown to others. */
    final String who() throws IOException {
        return Identity.describe(command);
    }

    @Override
    protected final int execute() throws IOException, InterruptedException {
        requireDelimiter();
        check();
        if (sessionTimeout.toSeconds() < 1) {
            throw new RefusedException("--session-timeout must be at least 1s");
        }
        CompletableFuture<Integer> exitCode = new CompletableFuture<>();
        CountDownLatch tidied = new CountDownLatch(1);
        try (Connection connection = Connection.toLive(options());
                Session session = Session.pinned(connection.address().withSessionTimeout(sessionTimeout))) {
            // The JVM takes a shutdown hook only as a thread, and starts it itself.
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                // The JVM is ending already, with the signal's exit code.
                exitCode.complete(ExitCode.FAILED);
                Uninterruptibles.awaitUninterruptibly(tidied);
            }));
            return attend(session, exitCode);
        } catch (FencedException e) {
            throw new FencedException("lost " + held() + ": " + e.getMessage());
        } finally {
            tidied.countDown();
        }
    }

    private int attend(Session session, CompletableFuture<Integer> exitCode) throws IOException, InterruptedException {
        try (LeasedProcess guard = new LeasedProcess(session, command)) {
            session.listen(event -> {
                if (event == Session.Event.LOST) {
                    exitCode.completeExceptionally(
                            new FencedException("the session with ZooKeeper at " + session.address() + " has expired"));
                }
            });
            BackgroundThreads.complete(exitCode, "coordinate", () -> coordinate(session, guard));
            return BackgroundThreads.await(exitCode);
        } finally {
            release();
        }
    }

    /** Without {@code --} we would take CMD's options for ours, and a forgotten name would make CMD the name. */
    private void requireDelimiter() {
        List<String> typed = spec.root().commandLine().getParseResult().originalArgs();
        int delimiter = typed.indexOf("--");
        if (!command.equals(delimiter < 0 ? List.of() : typed.subList(delimiter + 1, typed.size()))) {
            throw new RefusedException(
                    "give one name, then --, then the command, as in: " + spec.qualifiedName() + " NAME -- CMD");
        }
    }
}
