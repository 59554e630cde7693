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
 * Base of the commands that hold a lock, a gate or a place at a barrier for the life of a ZooKeeper session, and may
 * run a user's CMD meanwhile. However the command ends, CMD is stopped first and the session is closed afterwards, so
 * that waiters can proceed at once.
 */
abstract class SessionCommand extends Subcommand {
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

    /** Validates the arguments, before anything is changed. */
    abstract void check();

    /** Describes what is held, for messages such as "lost lock deploy". */
    abstract String describeHeld();

    /** Does the work, on a thread that is abandoned if a signal comes or the session is lost. */
    abstract int coordinate(Session session, LeasedProcess process) throws IOException, InterruptedException;

    /** Releases anything that closing the session would not release. CMD has ended by now. */
    void release() {}

    final List<String> command() {
        return command;
    }

    /** The description of this process that other users see. */
    final String holderDescription() throws IOException {
        return HolderDescription.describe(command);
    }

    @Override
    protected final int execute() throws IOException, InterruptedException {
        requireDelimiter();
        check();
        if (sessionTimeout.toSeconds() < 1) {
            throw new RefusedException("--session-timeout must be at least 1s");
        }
        CompletableFuture<Integer> exitCode = new CompletableFuture<>();
        CountDownLatch cleanedUp = new CountDownLatch(1);
        try (Connection connection = Connection.toLive(options());
                Session session = Session.pinned(connection.address().withSessionTimeout(sessionTimeout))) {
            // The JVM takes a shutdown hook only as a thread, and starts it itself.
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                // The JVM is already exiting with the signal's exit code, so this value only unblocks the main thread.
                exitCode.complete(ExitCode.FAILED);
                Uninterruptibles.awaitUninterruptibly(cleanedUp);
            }));
            return runInSession(session, exitCode);
        } catch (FencedException e) {
            throw new FencedException("lost " + describeHeld() + ": " + e.getMessage());
        } finally {
            cleanedUp.countDown();
        }
    }

    private int runInSession(Session session, CompletableFuture<Integer> exitCode)
            throws IOException, InterruptedException {
        try (LeasedProcess process = new LeasedProcess(session, command)) {
            session.listen(event -> {
                if (event == Session.Event.LOST) {
                    exitCode.completeExceptionally(
                            new FencedException("the session with ZooKeeper at " + session.address() + " has expired"));
                }
            });
            BackgroundThreads.complete(exitCode, "coordinate", () -> coordinate(session, process));
            return BackgroundThreads.await(exitCode);
        } finally {
            release();
        }
    }

    /**
     * Without {@code --}, CMD's options would be parsed as this command's, and a forgotten name would make CMD the
     * name.
     */
    private void requireDelimiter() {
        List<String> typed = spec.root().commandLine().getParseResult().originalArgs();
        int delimiter = typed.indexOf("--");
        if (!command.equals(delimiter < 0 ? List.of() : typed.subList(delimiter + 1, typed.size()))) {
            throw new RefusedException(
                    "give one name, then --, then the command, as in: " + spec.qualifiedName() + " NAME -- CMD");
        }
    }
}
