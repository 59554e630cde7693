package dev.lockstep.cli.coordination;

import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.TimeoutOption;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.Deadline;
import dev.lockstep.coordination.Locks;
import dev.lockstep.coordination.NodeNames;
import dev.lockstep.store.LockTicket;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep lock}. */
@Command(
        name = "lock",
        customSynopsis = "lockstep lock NAME [--no-wait] [--timeout D] -- CMD...",
        description = {
            "Run a command under a cluster-wide lock.",
            "Waiters, phases among them, are served in order. CMD gets a rising LOCKSTEP_LOCK_TOKEN, is killed if the"
                    + " lock is lost, and is dead before the next holder starts. Its exit code is passed on."
        })
public final class LockCommand extends SessionCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The lock.")
    private String name;

    @Option(names = "--no-wait", description = "If the lock is held, say by whom and exit with 1.")
    private boolean noWait;

    @Mixin
    private TimeoutOption timeout;

    private volatile boolean acquired;

    @Override
    void check() {
        NodeNames.check("lock", name);
        if (command().isEmpty()) {
            throw new RefusedException("a lock needs a command to run, as in: lockstep lock NAME -- CMD");
        }
    }

    @Override
    String describeHeld() {
        return (acquired ? "lock " : "the place in the queue of lock ") + name;
    }

    @Override
    int coordinate(Session session, LeasedProcess process) throws IOException, InterruptedException {
        Deadline deadline = timeout.deadline();
        Locks locks = new Locks(session.tree());
        LockTicket ticket = locks.request(name, holderDescription(), deadline);
        Optional<String> holder = locks.blocker(ticket, deadline).map(Text::printable);
        if (holder.isPresent()) {
            if (noWait) {
                terminal().note("lockstep: lock " + name + " is held by " + holder.get());
                return ExitCode.FAILED;
            }
            terminal().note("lockstep: waiting for lock " + name + ", held by " + holder.get());
            if (!locks.awaitTurn(ticket, deadline)) {
                String current = locks.blocker(ticket, deadline).orElse(holder.get());
                return timeout.expired(terminal(), "lock " + name + " is held by " + current);
            }
        }
        acquired = true;
        return process.run(ticket.path(), Map.of("LOCKSTEP_LOCK_TOKEN", Bytes.of(Long.toString(Locks.token(ticket)))));
    }
}
