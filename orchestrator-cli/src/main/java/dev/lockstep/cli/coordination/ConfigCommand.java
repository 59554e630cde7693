package dev.lockstep.cli.coordination;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.Table;
import dev.lockstep.client.internal.Json;
import dev.lockstep.coordination.ClusterConfig;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code lockstep config} and its subcommands. */
@Command(
        name = "config",
        description = "Read and change cluster-wide settings, which are pushed to running tasks.",
        synopsisSubcommandLabel = "COMMAND",
        abbreviateSynopsis = true,
        subcommands = {
            ConfigCommand.Put.class,
            ConfigCommand.Get.class,
            ConfigCommand.Delete.class,
            ConfigCommand.Watch.class,
            ConfigCommand.Listing.class
        })
public final class ConfigCommand {
    /** A key and its value, which is null if it is not set. */
    record Setting(String key, @Nullable String value) {}

    private abstract static class KeyCommand extends Subcommand {
        @Parameters(index = "0", paramLabel = "KEY", description = "Letters, digits, '_', '.' and '-'.")
        String key;

        abstract void use(ClusterConfig config) throws IOException, InterruptedException;

        @Override
        protected final int execute() throws IOException, InterruptedException {
            ClusterConfig.checkKey(key);
            try (Connection connection = Connection.toLive(options())) {
                connection.noteOutages(terminal()::note);
                use(new ClusterConfig(connection.tree()));
                return ExitCode.SUCCESS;
            }
        }

        final RefusedException notSet() {
            return new RefusedException("config key " + key + " is not set; see 'lockstep config list'");
        }
    }

    @Command(name = "set", description = "Set a key. Tasks read it from the file $LOCKSTEP_CONFIG/KEY.")
    static final class Put extends KeyCommand {
        @Parameters(index = "1", paramLabel = "VALUE", description = "Up to 64 KiB; after -- if it starts with '-'.")
        private String value;

        @Override
        void use(ClusterConfig config) {
            config.set(key, value);
        }
    }

    @Command(name = "get", description = "Print a key's value.")
    static final class Get extends KeyCommand {
        @Override
        void use(ClusterConfig config) {
            String value = config.get(key).orElseThrow(this::notSet);
            report(new Setting(key, value), () -> terminal().println(value));
        }
    }

    @Command(name = "delete", description = "Delete a key.")
    static final class Delete extends KeyCommand {
        @Override
        void use(ClusterConfig config) {
            if (!config.delete(key)) {
                throw notSet();
            }
        }
    }

    @Command(name = "watch", description = "Print a key's value now and after every change, one line each.")
    static final class Watch extends KeyCommand {
        private final CompletableFuture<Void> end = new CompletableFuture<>();
        private @Nullable Setting printed;

        @Override
        void use(ClusterConfig config) throws IOException, InterruptedException {
            Tree.Watch watch = config.watch(values -> {
                try {
                    printIfNew(new Setting(key, values.get(key)));
                } catch (RuntimeException e) {
                    end.completeExceptionally(e);
                }
            });
            try (watch) {
                BackgroundThreads.await(end);
            }
        }

        private void printIfNew(Setting setting) {
            if (setting.equals(printed)) {
                return;
            }
            printed = setting;
            if (options().json()) {
                terminal().println(Json.line(setting));
            } else if (setting.value() == null) {
                terminal().note("config key " + key + " is not set");
            } else {
                terminal().println(Text.printable(setting.value()));
            }
        }
    }

    @Command(name = "list", description = "List all keys and values.")
    static final class Listing extends Subcommand {
        @Override
        protected int execute() throws IOException {
            try (Connection connection = Connection.toLive(options())) {
                Map<String, String> values = new ClusterConfig(connection.tree()).list();
                report(values, () -> print(values));
                return ExitCode.SUCCESS;
            }
        }

        private void print(Map<String, String> values) {
            if (values.isEmpty()) {
                terminal().note("no config keys are set");
                return;
            }
            Table table = new Table("KEY", "VALUE");
            values.forEach(table::add);
            table.printTo(terminal());
        }
    }
}
