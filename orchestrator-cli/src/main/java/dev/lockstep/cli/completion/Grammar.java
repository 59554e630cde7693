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

/** What can be typed after a command, whatever the shell. */
final class Grammar {
    private Grammar() {}

    /** A command, and all below it. */
    static Stream<CommandSpec> tree(CommandSpec command) {
        return Stream.concat(Stream.of(command), subcommands(command).stream().flatMap(Grammar::tree));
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

    /** An enum's values, or those of a label such as {@code text|json}; none if the value is free. */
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
