package dev.lockstep.cli.cluster;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.Table;
import dev.lockstep.client.internal.PoolView;
import dev.lockstep.store.Pools;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code lockstep pool}. */
@Command(
        name = "pool",
        description = "Cap the running tasks of all phases that name a pool.",
        synopsisSubcommandLabel = "COMMAND",
        abbreviateSynopsis = true,
        sortOptions = false,
        subcommands = {PoolCommand.SetSize.class, PoolCommand.ListAll.class, PoolCommand.Delete.class})
public final class PoolCommand {
    @Command(name = "set", description = "Make a pool, or change its size. Lowering it stops no task.")
    static final class SetSize extends Subcommand {
        @Parameters(index = "0", paramLabel = "NAME", description = "The pool.")
        private String name;

        @Parameters(index = "1", paramLabel = "N", description = "How many tasks may run at once.")
        private int size;

        @Override
        protected int execute() {
            try (Connection connection = Connection.toLive(options())) {
                connection.tree().sync();
                new Pools(connection.tree()).set(name, size);
                PoolView pool = connection.reads().pool(name);
                report(
                        pool,
                        () -> terminal()
                                .println("pool " + name + " has " + Text.count(pool.size(), "place") + ", and "
                                        + Text.count(pool.running(), "running task")));
                return ExitCode.SUCCESS;
            }
        }
    }

    @Command(name = "list", description = "List pools, with their sizes and running tasks.")
    static final class ListAll extends Subcommand {
        @Override
        protected int execute() {
            try (Connection connection = Connection.toInspect(options())) {
                List<PoolView> pools = connection.reads().pools();
                Table table = new Table("NAME", "SIZE", "RUNNING");
                pools.forEach(pool -> table.add(pool.name(), pool.size(), pool.running()));
                report(pools, () -> table.printTo(terminal()));
                return ExitCode.SUCCESS;
            }
        }
    }

    @Command(name = "delete", description = "Delete a pool. Tasks that name it then wait.")
    static final class Delete extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "The pool.")
        private String name;

        @Override
        protected int execute() {
            try (Connection connection = Connection.toLive(options())) {
                new Pools(connection.tree()).delete(name);
                report(Map.of("removed", name), () -> terminal().println("deleted pool " + Text.printable(name)));
                return ExitCode.SUCCESS;
            }
        }
    }
}
