package dev.lockstep.cli.completion;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Writes a zsh function for each command. Unlike bash's script under emulation, it shows descriptions. */
final class ZshCompletion {
    private ZshCompletion() {}

    /** Works both when sourced and as a file named {@code _lockstep} in {@code fpath}. */
    static String script(CommandSpec root) {
        return "#compdef lockstep\n\n" + functions(root) + """
                if [[ $funcstack[1] == _lockstep ]]; then
                  _lockstep "$@"
                else
                  compdef _lockstep lockstep
                fi
                """;
    }

    private static String functions(CommandSpec command) {
        List<CommandSpec> subcommands = command.subcommands().values().stream()
                .map(CommandLine::getCommandSpec)
                .filter(subcommand -> !subcommand.usageMessage().hidden())
                .toList();
        List<String> arguments = new ArrayList<>();
        command.options().stream()
                .filter(option -> !option.hidden())
                .forEach(option -> arguments.addAll(option(option)));
        if (subcommands.isEmpty()) {
            command.positionalParameters().forEach(parameter -> arguments.add(parameter(parameter)));
            return "%s() {\n  _arguments -S%s\n}\n\n".formatted(function(command), words(arguments));
        }
        return """
                %s() {
                  local curcontext=$curcontext state state_descr line
                  local -A opt_args
                  local -a choices
                  choices=(%s)
                  _arguments -C%s '1: :->command' '*:: :->rest' && return
                  case $state in
                    command) _describe command choices ;;
                    rest) (( $+functions[$0_$words[1]] )) && $0_$words[1] ;;
                  esac
                }

                """.replace("$0", function(command)).formatted(
                        function(command),
                        words(Lists.transform(
                                subcommands,
                                sub -> sub.name() + ":"
                                        + summary(sub.usageMessage().description()))),
                        words(arguments))
                + subcommands.stream().map(ZshCompletion::functions).collect(Collectors.joining());
    }

    private static List<String> option(OptionSpec option) {
        String help = "[" + summary(option.description()).replaceAll("[\\[\\]\\\\]", "\\\\$0") + "]";
        boolean takesValue = option.arity().max() > 0;
        return Stream.of(option.names())
                .map(name -> (option.isMultiValue() ? "*" : "")
                        + name
                        + (takesValue && name.startsWith("--") ? "=" : "")
                        + help
                        + (takesValue ? value(option) : ""))
                .toList();
    }

    private static String parameter(ArgSpec parameter) {
        if (parameter.paramLabel().equals("CMD")) {
            return "*:::command:_normal";
        }
        return (parameter.isMultiValue() ? "*" : "") + value(parameter);
    }

    private static String value(ArgSpec argument) {
        String label = argument.paramLabel();
        return ":" + label.replace(":", "\\:") + ":" + action(label, argument.completionCandidates());
    }

    private static String action(String label, @Nullable Iterable<String> candidates) {
        if (candidates != null) {
            return "(" + String.join(" ", candidates) + ")";
        }
        if (label.contains("|")) {
            return "(" + label.replace('|', ' ') + ")";
        }
        return switch (label) {
            case "FILE" -> "_files";
            case "DIR" -> "_files -/";
            default -> " ";
        };
    }

    private static String function(CommandSpec command) {
        return "_" + command.qualifiedName("_");
    }

    private static String summary(String[] description) {
        return description.length == 0 ? "" : description[0];
    }

    private static String words(List<String> words) {
        return words.stream()
                .map(word -> " \\\n    '" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining());
    }
}
