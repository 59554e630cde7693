package dev.lockstep.cli.completion;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Writes the script for zsh: a function for each command. */
final class ZshCompletion {
    /** Works both when sourced and as a file named {@code _lockstep} in {@code fpath}. */
    private static final String SCRIPT = """
            #compdef lockstep

            %sif [[ $funcstack[1] == _lockstep ]]; then
              _lockstep "$@"
            else
              compdef _lockstep lockstep
            fi
            """;

    private static final String GROUP = """
            %1$s() {
              local curcontext=$curcontext state state_descr line
              local -A opt_args
              local -a choices
              choices=(%2$s)
              _arguments -C%3$s '1: :->command' '*:: :->rest' && return
              case $state in
                command) _describe command choices ;;
                rest) (( $+functions[%1$s_$words[1]] )) && %1$s_$words[1] ;;
              esac
            }

            """;

    private static final String LEAF = """
            %s() {
            %s  _arguments -S%s
            }

            """;

    private static final String COMMAND_AFTER_DASHES = """
              local delimiter=$words[(i)--]
              if (( delimiter < CURRENT )); then
                shift $delimiter words
                (( CURRENT -= delimiter ))
                _normal
                return
              fi
            """;

    private ZshCompletion() {}

    static String script(CommandSpec root) {
        return SCRIPT.formatted(
                CommandSyntax.tree(root).map(ZshCompletion::function).collect(Collectors.joining()));
    }

    private static String function(CommandSpec command) {
        String name = "_" + command.qualifiedName("_");
        List<String> arguments = new ArrayList<>();
        CommandSyntax.options(command).forEach(option -> arguments.addAll(option(option)));
        List<String> subcommands = Lists.transform(
                CommandSyntax.subcommands(command),
                sub -> sub.name() + ":" + summary(sub.usageMessage().description()));
        if (!subcommands.isEmpty()) {
            return GROUP.formatted(name, words(subcommands), words(arguments));
        }
        String prelude = "";
        for (ArgSpec parameter : command.positionalParameters()) {
            if (parameter.paramLabel().equals("CMD")) {
                prelude = COMMAND_AFTER_DASHES;
            } else {
                arguments.add((parameter.isMultiValue() ? "*" : "") + value(parameter));
            }
        }
        return LEAF.formatted(name, prelude, words(arguments));
    }

    private static List<String> option(OptionSpec option) {
        String repeats = option.isMultiValue() ? "*" : "";
        String help = "[" + summary(option.description()).replaceAll("[\\[\\]\\\\]", "\\\\$0") + "]";
        return Stream.of(option.names())
                .map(name -> CommandSyntax.takesValue(option)
                        ? repeats + name + (name.startsWith("--") ? "=" : "") + help + value(option)
                        : repeats + name + help)
                .toList();
    }

    private static String value(ArgSpec argument) {
        List<String> choices = CommandSyntax.choices(argument);
        String action = switch (argument.paramLabel()) {
            case "FILE" -> "_files";
            case "DIR" -> "_files -/";
            default -> choices.isEmpty() ? " " : "(" + String.join(" ", choices) + ")";
        };
        return ":" + argument.paramLabel().replace(":", "\\:") + ":" + action;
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
