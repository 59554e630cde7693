package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.display.TransferBar;
import dev.lockstep.client.internal.Operations;
import dev.lockstep.client.internal.RequestResult;
import dev.lockstep.server.LocalState;
import dev.lockstep.value.RefusedException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that sends the coordinator a request about a job, such as a cancel or a retry. */
public abstract class JobControlCommand extends JobCommand {
    private final String confirmation;

    JobControlCommand(String confirmation) {
        this.confirmation = confirmation;
    }

    abstract RequestResult send(Operations operations);

    String subject(String id) {
        return id;
    }

    Connection connect() {
        return Connection.toLive(options());
    }

    @Override
    protected final int execute() {
        try (Connection connection = connect()) {
            RequestResult result;
            try (TransferBar bar = new TransferBar(terminal())) {
                result = send(connection.operations(bar, bar::note));
            }
            report(
                    result,
                    () -> terminal()
                            .println(
                                    result.applied()
                                            ? confirmation + " " + subject(result.id())
                                            : "the request about " + result.id()
                                                    + " is stored, and takes effect when a coordinator reads it"));
            return ExitCode.SUCCESS;
        }
    }

    /** {@code lockstep cancel}. */
    @Command(
            name = "cancel",
            description = {
                "Stop a job's tasks, and end it.",
                "Its 'when: always' phases still run; a second cancel stops them."
            })
    public static final class Cancel extends JobControlCommand {
        Cancel() {
            super("cancelling");
        }

        @Override
        RequestResult send(Operations operations) {
            return operations.cancel(job);
        }
    }

    /** {@code lockstep pause}. */
    @Command(name = "pause", description = "Start no more of a job's tasks, and let the running ones finish.")
    public static final class Pause extends JobControlCommand {
        Pause() {
            super("paused");
        }

        @Override
        RequestResult send(Operations operations) {
            return operations.pause(job);
        }
    }

    /** {@code lockstep resume}. */
    @Command(name = "resume", description = "Let a paused job go on.")
    public static final class Resume extends JobControlCommand {
        Resume() {
            super("resumed");
        }

        @Override
        RequestResult send(Operations operations) {
            return operations.resume(job);
        }
    }

    /** {@code lockstep delete}. */
    @Command(name = "delete", description = "Remove a finished job, with its outputs, logs and files.")
    public static final class Delete extends JobControlCommand {
        Delete() {
            super("deleted");
        }

        @Override
        RequestResult send(Operations operations) {
            return operations.delete(job);
        }
    }

    /** {@code lockstep retry}. */
    @Command(
            name = "retry",
            description = "Run a job's tasks that did not succeed or lost their artifacts, and then every later phase.")
    public static final class Retry extends JobControlCommand {
        @Option(
                names = "--file",
                paramLabel = "FILE",
                description = "A corrected job file to go on with, or - for standard input.")
        private @Nullable String file;

        @Mixin
        private JobFileArguments arguments;

        @Option(names = "--force", description = "Also restart tasks with 'on_lost: fail', which may have run already.")
        private boolean force;

        Retry() {
            super("retrying");
        }

        @Override
        Connection connect() {
            if (options().zk().isEmpty() && !LocalState.isRunLive(options().dataDir())) {
                throw new RefusedException(
                        "continue a local job with 'lockstep run FILE --retry', or name a cluster with --zk or"
                                + " LOCKSTEP_ZK");
            }
            return super.connect();
        }

        @Override
        RequestResult send(Operations operations) {
            if (file == null && !arguments.params().isEmpty()) {
                throw new RefusedException("-p needs --file");
            }
            return operations.retry(
                    job,
                    file == null ? null : arguments.read(terminal(), file, name -> operations.givenParams(job)),
                    force);
        }
    }
}
