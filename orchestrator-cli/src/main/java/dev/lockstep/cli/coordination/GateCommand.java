package dev.lockstep.cli.coordination;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.Table;
import dev.lockstep.cli.common.TimeoutOption;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.Gate;
import dev.lockstep.coordination.NodeNames;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code lockstep gate} and its subcommands. */
@Command(
        name = "gate",
        description = "Close and open gates, at which phases and scripts wait.",
        synopsisSubcommandLabel = "COMMAND",
        abbreviateSynopsis = true,
        subcommands = {
            GateCommand.Close.class,
            GateCommand.Open.class,
            GateCommand.Wait.class,
            GateCommand.Listing.class
        })
public final class GateCommand {
    @Command(
            name = "close",
            customSynopsis = "lockstep gate close NAME [-- CMD...]",
            description = {
                "Close a gate, until it is opened or for as long as a command runs.",
                "After CMD the gate opens, unless others have closed it too. CMD's exit code is passed on."
            })
    static final class Close extends SessionCommand {
        @Parameters(index = "0", paramLabel = "NAME", description = "The gate.")
        private String name;

        private volatile @Nullable Gate heldGate;

        @Override
        void check() {
            NodeNames.check("gate", name);
        }

        @Override
        String describeHeld() {
            return "the hold on gate " + name;
        }

        @Override
        int coordinate(Session session, LeasedProcess process) throws IOException {
            Gate gate = new Gate(session, name);
            if (command().isEmpty()) {
                gate.close(holderDescription());
                terminal().note("gate " + name + " is closed");
                return ExitCode.SUCCESS;
            }
            heldGate = gate;
            gate.hold(holderDescription());
            return process.run(Layout.GATES, Map.of());
        }

        @Override
        void release() {
            try {
                if (heldGate != null) {
                    heldGate.release();
                }
            } catch (UnreachableException | FencedException e) {
                terminal().note("lockstep: the hold on gate " + name + " ends with this command's session");
            }
        }
    }

    @Command(name = "open", description = "Open a gate, whoever closed it.")
    static final class Open extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "The gate.")
        private String name;

        @Override
        protected int execute() throws IOException {
            NodeNames.check("gate", name);
            try (Connection connection = Connection.toLive(options())) {
                boolean wasClosed = new Gate(connection.session(), name).open();
                terminal().note("gate " + name + (wasClosed ? " is open" : " was open already"));
                return ExitCode.SUCCESS;
            }
        }
    }

    @Command(name = "wait", description = "Wait until a gate is open. One that was never closed is.")
    static final class Wait extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "The gate.")
        private String name;

        @Mixin
        private TimeoutOption timeout;

        @Override
        protected int execute() throws IOException, InterruptedException {
            NodeNames.check("gate", name);
            try (Connection connection = Connection.toLive(options())) {
                connection.noteOutages(terminal()::note);
                Gate gate = new Gate(connection.session(), name);
                List<String> closedBy = gate.closedBy();
                if (!closedBy.isEmpty()) {
                    terminal()
                            .note("lockstep: waiting for gate " + name + ", closed by "
                                    + Text.printable(String.join(", ", closedBy)));
                }
                return gate.awaitOpen(timeout.deadline())
                        ? ExitCode.SUCCESS
                        : timeout.expired(terminal(), "gate " + name + " is closed");
            }
        }
    }

    @Command(name = "list", description = "List the gates that are closed.")
    static final class Listing extends Subcommand {
        @Override
        protected int execute() throws IOException {
            try (Connection connection = Connection.toLive(options())) {
                List<Gate.Closed> gates = Gate.list(connection.tree());
                report(gates, () -> print(gates));
                return ExitCode.SUCCESS;
            }
        }

        private void print(List<Gate.Closed> gates) {
            if (gates.isEmpty()) {
                terminal().note("all gates are open");
                return;
            }
            Table table = new Table("GATE", "STATE", "BY");
            gates.forEach(gate -> table.add(gate.name(), "closed", String.join(", ", gate.closedBy())));
            table.printTo(terminal());
        }
    }
}
