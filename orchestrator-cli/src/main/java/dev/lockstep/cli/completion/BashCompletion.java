package dev.lockstep.cli.completion;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Model.CommandSpec;

/** Writes the script for bash. Picocli's own offers no file names for an argument that may also be {@code -}. */
final class BashCompletion {
    private static final String SCRIPT = """
            _lockstep() {
              local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
              local command=lockstep word options= words=
              COMPREPLY=()
              for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
                case "$command $word" in
                  "$command --")
                    [[ $previous != -- ]] || COMPREPLY=($(compgen -c -- "$current"))
                    return ;;
                  %s) command+=" $word" ;;
                esac
              done
              # Bash splits --option=value into three words.
              [[ $current != = ]] || current=
              [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD-2]}
              case "$command $previous" in
            %s  esac
              [[ $current != -* ]] || words=$options
              COMPREPLY=($(compgen -W "$words" -- "$current"))
            }
            complete -o default -F _lockstep lockstep
            """;

    private BashCompletion() {}

    static String script(CommandSpec root) {
        String commands = CommandSyntax.tree(root)
                .skip(1)
                .map(command -> "'" + command.qualifiedName() + "'")
                .collect(Collectors.joining(" | "));
        // The first case that matches is taken, so subcommands must come before their parent.
        String cases = Lists.reverse(CommandSyntax.tree(root).toList()).stream()
                .map(BashCompletion::cases)
                .collect(Collectors.joining());
        return SCRIPT.formatted(commands, cases);
    }

    private static String cases(CommandSpec command) {
        StringBuilder cases = new StringBuilder();
        List<String> options = new ArrayList<>();
        for (var option : CommandSyntax.options(command)) {
            for (String name : option.names()) {
                options.add(name);
                if (CommandSyntax.takesValue(option)) {
                    cases.append("    '%s %s') words='%s' ;;\n"
                            .formatted(command.qualifiedName(), name, String.join(" ", CommandSyntax.choices(option))));
                }
            }
        }
        List<String> words = new ArrayList<>(Lists.transform(CommandSyntax.subcommands(command), CommandSpec::name));
        command.positionalParameters().forEach(parameter -> words.addAll(CommandSyntax.choices(parameter)));
        return cases
                + "    '%s '*) options='%s' words='%s' ;;\n"
                        .formatted(command.qualifiedName(), String.join(" ", options), String.join(" ", words));
    }
}
