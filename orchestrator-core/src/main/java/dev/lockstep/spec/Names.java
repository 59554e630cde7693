package dev.lockstep.spec;

import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Checks names. Each check returns the name, or throws {@link RefusedException}. */
final class Names {
    private static final Pattern PHASE = Pattern.compile("[A-Za-z0-9_-]+");
    private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");

    private Names() {}

    /** Checks the name of a job, a task, a gate, a lock, a label or a resource. */
    static String plain(String name) {
        if (name.length() > Limits.NAME_CHARACTERS) {
            throw refuse(name, "is over the limit of " + Limits.NAME_CHARACTERS + " characters");
        }
        if (name.isBlank() || !Text.printable(name).equals(name)) {
            throw refuse(name, "cannot be a name: it must be one line of printable text");
        }
        return name;
    }

    /** Checks the name of a phase or a loop, which must be safe as a file name in {@code LOCKSTEP_INPUTS}. */
    static String phase(String name) {
        if (!isPhase(name)) {
            throw refuse(name, "may hold only the letters a-z and A-Z, digits, '-' and '_'");
        }
        return plain(name);
    }

    static boolean isPhase(String name) {
        return PHASE.matcher(name).matches();
    }

    /** Checks the name of a variable or a secret. A secret's name is also that of its file. */
    static String variable(String name) {
        if (!VARIABLE.matcher(name).matches()) {
            throw refuse(name, "is not a variable name: use letters, digits and '_', and start with no digit");
        }
        if (name.startsWith("LOCKSTEP_")) {
            throw refuse(name, "is reserved, as is every variable that starts with LOCKSTEP_");
        }
        return plain(name);
    }

    /** The entries of a map whose keys are names. Those that break the rule are reported and left out. */
    static Map<String, Value> entries(Value map, UnaryOperator<String> rule) {
        Map<String, Value> named = new LinkedHashMap<>();
        map.entries().forEach((name, value) -> {
            try {
                named.put(rule.apply(name), value);
            } catch (RefusedException e) {
                value.reportKey(map.key() + ": " + e.getMessage());
            }
        });
        return named;
    }

    /** An {@code env} map. */
    static Map<String, String> variables(Value map) {
        Map<String, String> variables = new LinkedHashMap<>();
        entries(map, Names::variable).forEach((name, value) -> {
            String text = value.anyText().orElse("");
            LikelyMistakes.checkVariable(value, text);
            variables.put(name, text);
        });
        return Collections.unmodifiableMap(variables);
    }

    private static RefusedException refuse(String name, String reason) {
        return new RefusedException(Wording.quote(name) + " " + reason);
    }
}
