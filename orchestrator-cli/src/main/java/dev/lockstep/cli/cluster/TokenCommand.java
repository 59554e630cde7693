package dev.lockstep.cli.cluster;

import com.google.common.collect.ImmutableMap;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.Table;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.store.Tokens;
import dev.lockstep.value.HostName;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep token}. */
@Command(
        name = "token",
        description = "Manage the tokens of the dashboard and the HTTP API.",
        synopsisSubcommandLabel = "COMMAND",
        abbreviateSynopsis = true,
        sortOptions = false,
        subcommands = {TokenCommand.Create.class, TokenCommand.ListAll.class, TokenCommand.Revoke.class})
public final class TokenCommand {
    @Command(
            name = "create",
            description = "Make a token for every dashboard of the cluster, and print it. It is shown only now.")
    static final class Create extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "Who or what will use it. Jobs record this name.")
        private String name;

        @Option(
                names = "--role",
                required = true,
                paramLabel = "ROLE",
                description = "viewer reads; operator also steers; only admin can make new code run.")
        private Tokens.Role role;

        @Override
        protected int execute() {
            try (Connection connection = Connection.toInspect(options())) {
                String token = new Tokens(connection.tree()).create(name, role, HostName.withUser());
                report(
                        ImmutableMap.of("name", name, "role", role, "token", token),
                        () -> terminal().println(token));
                return ExitCode.SUCCESS;
            }
        }
    }

    @Command(name = "list", description = "List the tokens' names and roles.")
    static final class ListAll extends Subcommand {
        @Override
        protected int execute() {
            try (Connection connection = Connection.toInspect(options())) {
                List<Tokens.TokenInfo> tokens = new Tokens(connection.tree()).list();
                Table table = new Table("NAME", "ROLE", "CREATED", "BY");
                tokens.forEach(token -> table.add(
                        token.name(),
                        StatusText.of(token.role()),
                        StatusText.time(token.createdAt()),
                        token.createdBy()));
                report(tokens, () -> table.printTo(terminal()));
                return ExitCode.SUCCESS;
            }
        }
    }

    @Command(name = "revoke", description = "Make a token useless at once, and end its open streams.")
    static final class Revoke extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "The token's name.")
        private String name;

        @Override
        protected int execute() {
            try (Connection connection = Connection.toInspect(options())) {
                new Tokens(connection.tree()).revoke(name);
                report(Map.of("removed", name), () -> terminal().println("revoked token " + name));
                return ExitCode.SUCCESS;
            }
        }
    }
}
