package dev.lockstep.cli;

import dev.lockstep.cli.validate.ValidateCommand;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The subcommands of {@code lockstep}, in the order of its help. */
final class Subcommands {
    private static final Map<String, Class<?>> ALL = new LinkedHashMap<>();

    static {
        // Running jobs
        ALL.put("validate", ValidateCommand.class);

        // Looking at jobs

        // Steering jobs

        // The cluster
        ALL.put("zookeeper", ZooKeeperCommand.class);
        ALL.put("keygen", KeygenCommand.class);

        // Coordinating scripts

        // The shell
    }

    private Subcommands() {}

    /** Reading a command's annotations is much of start-up, so all are built only for help or a misspelt name. */
    static Collection<Class<?>> namedIn(List<String> arguments) {
        Map<String, Class<?>> named = new LinkedHashMap<>(ALL);
        named.keySet().retainAll(arguments);
        boolean asksForHelp = !arguments.isEmpty() && List.of("--help", "-h").contains(arguments.get(0));
        return named.isEmpty() || asksForHelp ? ALL.values() : named.values();
    }
}
