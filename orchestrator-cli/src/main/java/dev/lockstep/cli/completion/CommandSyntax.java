package dev.lockstep.cli.completion;

import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Reads the subcommands, options and values of a command from picocli, for the script of any shell. */
final class CommandSyntax {
    private CommandSyntax() {}

    /** The command and all of its subcommands, at any depth. */
    static Stream<CommandSpec> tree(CommandSpec command) {
        return Stream.concat(Stream.of(command), subcommands(command).stream().flatMap(CommandSyntax::tree));
    }

    static List<CommandSpec> subcommands(CommandSpec command) {
        return command.subcommands().values().stream()
                .map(CommandLine::getCommandSpec)
                .filter(subcommand -> !subcommand.usageMessage().hidden())
                .toList();
    }

    static List<OptionSpec> options(CommandSpec command) {
        return command.options().stream().filter(option -> !option.hidden()).toList();
    }

    static boolean takesValue(OptionSpec option) {
        return option.arity().max() > 0;
    }

    /** An enum's values, or those of a label such as {@code text|json}. Empty if any value is allowed. */
    static List<String> choices(ArgSpec argument) {
        Iterable<String> values = argument.completionCandidates();
        if (values != null) {
            return Streams.stream(values)
                    .map(value -> value.toLowerCase(Locale.ROOT))
                    .toList();
        }
        return argument.paramLabel().contains("|") ? Splitter.on('|').splitToList(argument.paramLabel()) : List.of();
    }
}
