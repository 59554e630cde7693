package dev.lockstep.cli.cluster;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.TimeoutOption;
import dev.lockstep.cli.display.TransferBar;
import dev.lockstep.client.artifacts.HandOver;
import dev.lockstep.client.internal.EmptyWorker;
import dev.lockstep.coordination.Deadline;
import dev.lockstep.store.Workers;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep drain} and {@code lockstep undrain}. */
public abstract class DrainCommand extends Subcommand {
    @Parameters(paramLabel = "WORKER", description = "The worker's name.")
    String worker;

    /** {@code lockstep drain}. */
    @Command(
            name = "drain",
            description = {
                "Let a worker finish its tasks and take no more, even after a restart.",
                "The files that it holds are copied to other agents."
            })
    public static final class Drain extends DrainCommand {
        @Option(names = "--wait", description = "Return once it has no tasks, and their files are copied too.")
        private boolean waits;

        @Mixin
        private TimeoutOption timeout;

        @Override
        protected int execute() throws InterruptedException {
            refuseMisuse();
            try (Connection connection = Connection.toLive(options())) {
                if (waits && !awaitEmpty(connection)) {
                    return timeout.expired(terminal(), worker + " takes no more tasks, but still runs some");
                }
                HandOver.Result result;
                try (TransferBar bar = new TransferBar(terminal())) {
                    HandOver handOver = connection.files().handOver(bar);
                    result = waits ? handOver.from(worker) : handOver.drain(worker);
                }
                report(Map.of("name", worker, "drained", true, "hand_over", result), () -> {
                    terminal()
                            .println(Text.printable(worker)
                                    + (waits ? " has no tasks, and takes no more" : " takes no more tasks"));
                    result.files().forEach(held -> terminal().println(describe(held)));
                    if (result.complete() && result.heldBytes() > 0) {
                        terminal()
                                .println("other agents have all the files that it holds ("
                                        + Text.size(result.heldBytes()) + ")");
                    }
                });
                result.problems().forEach(problem -> terminal().note("lockstep: " + Text.printable(problem)));
                if (!result.complete()) {
                    terminal()
                            .note("lockstep: files may be lost with " + Text.printable(worker)
                                    + "; drain it again when another agent can take them");
                }
                return ExitCode.SUCCESS;
            }
        }

        private void refuseMisuse() {
            if (timeout.isSet() && !waits) {
                throw new RefusedException("--timeout goes with --wait");
            }
            boolean inOwnTask = System.getenv("LOCKSTEP_JOB") != null
                    && worker.equals(System.getenv("LOCKSTEP_WORKER"))
                    && options().zk().orElse("").equals(System.getenv("LOCKSTEP_ZK"));
            if (waits && inOwnTask) {
                throw new RefusedException("this task runs on " + worker
                        + ", so it would wait for itself; give its phase 'exclusive: true' instead");
            }
        }

        /** The worker may be drained already, so that a wait which timed out can be taken up again. */
        private boolean awaitEmpty(Connection connection) throws InterruptedException {
            Deadline deadline = timeout.deadline();
            connection.tree().sync();
            if (!new Workers(connection.tree()).drained().contains(worker)) {
                connection.operations().drain(worker);
            }
            connection.noteOutages(terminal()::note);
            return EmptyWorker.await(connection.tree(), worker, deadline);
        }

        private static String describe(HandOver.Held held) {
            List<String> parts = new ArrayList<>();
            if (held.onlyHereBytes() > 0) {
                parts.add("it alone held " + Text.size(held.onlyHereBytes()));
            }
            if (held.copiedBytes() > 0) {
                parts.add("copied " + Text.size(held.copiedBytes()) + " to other agents");
            }
            if (held.leftBytes() > 0) {
                parts.add(Text.size(held.leftBytes()) + " has no other copy");
            }
            return "  " + (held.job() == null ? "files sent with jobs" : Text.printable(held.job())) + ": "
                    + String.join("; ", parts);
        }
    }

    /** {@code lockstep undrain}. */
    @Command(name = "undrain", description = "Let a drained worker take tasks again.")
    public static final class Undrain extends DrainCommand {
        @Override
        protected int execute() {
            try (Connection connection = Connection.toLive(options())) {
                connection.operations().undrain(worker);
                report(
                        Map.of("name", worker, "drained", false),
                        () -> terminal().println(Text.printable(worker) + " takes tasks again"));
                return ExitCode.SUCCESS;
            }
        }
    }
}
