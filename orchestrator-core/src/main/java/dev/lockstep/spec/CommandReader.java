package dev.lockstep.spec;

import dev.lockstep.job.definition.Command;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import java.util.List;

/** Reads {@code run} and {@code shell}. */
final class CommandReader {
    private CommandReader() {}

    /** The interpreter and its options, as text or as a list. */
    static List<String> shell(Value shell) {
        return shell.isList()
                ? arguments(shell)
                : shell.text().map(text -> List.of(text.strip().split("\\s+"))).orElse(List.of());
    }

    static Command run(Value run, List<String> shell) {
        return run.isList()
                ? new Command.Direct(arguments(run))
                : new Command.Script(run.text().orElse(""), shell);
    }

    private static List<String> arguments(Value list) {
        List<String> arguments = list.list().stream()
                .map(argument -> argument.anyText().orElse("?"))
                .toList();
        if (arguments.isEmpty() || arguments.get(0).isBlank()) {
            list.refuse("names no program");
        } else if (arguments.get(0).startsWith("-")) {
            list.refuse("is read as a list, and " + Wording.quote(arguments.get(0))
                    + " is no program; put a shell test in quotes");
        }
        return arguments;
    }
}
