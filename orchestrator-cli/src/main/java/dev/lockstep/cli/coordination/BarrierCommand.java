package dev.lockstep.cli.coordination;

import static java.util.Objects.requireNonNull;

import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.TimeoutOption;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.PartyBarrier;
import dev.lockstep.coordination.PartyRound;
import dev.lockstep.store.Layout;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep barrier NAME}. The form without arguments is handled by the {@code bin/lockstep} script. */
@Command(
        name = "barrier",
        customSynopsis = {"lockstep barrier NAME --parties N [--timeout D] [-- CMD...]", "       lockstep barrier"},
        description = {
            "Wait until N parties have arrived.",
            "With CMD the parties enter, run it and leave together, each with its own CMD's exit code. If one dies"
                    + " inside, the others stop theirs and exit with 1. The timeout is for entering.",
            "With no arguments, in a task of a gang, it waits for all members of the gang."
        })
public final class BarrierCommand extends SessionCommand {
    /** An exit code above this means death by a signal, of which there are 64. */
    private static final int SIGNAL_BASE = 128;

    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "NAME",
            description = "The barrier. A name can be used again.")
    private @Nullable String name;

    @Option(names = "--parties", paramLabel = "N", description = "How many must arrive, this one included.")
    private @Nullable Integer parties;

    @Mixin
    private TimeoutOption timeout;

    @Override
    void check() {
        if (name == null || parties == null) {
            throw new RefusedException("use 'lockstep barrier NAME --parties N' to wait for N scripts on any hosts;"
                    + " plain 'lockstep barrier' works only in a task of a phase with 'gang: true'");
        }
        PartyBarrier.check(name, parties);
    }

    @Override
    String describeHeld() {
        return "the place at barrier " + name;
    }

    @Override
    int coordinate(Session session, LeasedProcess process) throws IOException, InterruptedException {
        PartyBarrier barrier =
                new PartyBarrier(session.tree(), requireNonNull(name), requireNonNull(parties), holderDescription());
        if (command().isEmpty()) {
            return barrier.pass(timeout.deadline()) ? ExitCode.SUCCESS : timedOut(barrier);
        }
        Optional<PartyRound> round = barrier.enter(timeout.deadline());
        return round.isPresent() ? runInside(round.get(), process) : timedOut(barrier);
    }

    private int runInside(PartyRound round, LeasedProcess process) throws IOException, InterruptedException {
        CompletableFuture<Integer> exitCode = new CompletableFuture<>();
        CompletableFuture<Integer> ownCode = new CompletableFuture<>();
        BackgroundThreads.start("command", () -> {
            try {
                int code = process.run(Layout.PARTIES, Map.of());
                ownCode.complete(code);
                if (code > SIGNAL_BASE && code <= SIGNAL_BASE + 64) {
                    // A killed command counts as a dead party. Leaving without finish() tells the other parties so.
                    exitCode.complete(code);
                } else {
                    round.finish();
                }
            } catch (IOException | InterruptedException | RuntimeException e) {
                exitCode.completeExceptionally(e);
            }
        });
        BackgroundThreads.complete(exitCode, "round", () -> {
            List<String> lost = round.awaitEnd();
            if (lost.isEmpty()) {
                return BackgroundThreads.await(ownCode);
            }
            terminal()
                    .note("lockstep: barrier " + name + " is broken: " + Text.printable(String.join(" and ", lost))
                            + " died inside");
            return ExitCode.FAILED;
        });
        return BackgroundThreads.await(exitCode);
    }

    private int timedOut(PartyBarrier barrier) {
        int arrived = barrier.waiting().size() + 1;
        return timeout.expired(terminal(), arrived + " of " + parties + " parties had come to barrier " + name);
    }
}
