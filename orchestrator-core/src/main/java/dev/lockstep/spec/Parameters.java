package dev.lockstep.spec;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The values of the job's {@code params}. Resolves {@code $PARAM} in the few keys that allow it. */
final class Parameters {
    private static final Pattern MENTION = Pattern.compile("\\$\\{?(\\w+)");
    private static final Pattern REFERENCE = Pattern.compile("\\$\\w+");

    private final Map<String, Value> declared;
    private final Map<String, String> values = new LinkedHashMap<>();
    private final List<String> unset = new ArrayList<>();
    private final Map<String, String> given = new TreeMap<>();
    private int unsetUses;

    /** A value from {@code earlier} is kept unless {@code now} replaces it or the file no longer declares it. */
    Parameters(Value params, Map<String, String> now, Map<String, String> earlier) {
        declared = Names.entries(params, Names::variable);
        given.putAll(Maps.filterKeys(earlier, declared::containsKey));
        given.putAll(now);
        declared.forEach((name, value) -> {
            Optional<String> fallback = value.anyText();
            if (fallback.isPresent() && given.containsKey(name)) {
                value.replacedBy(given.get(name)).anyText().ifPresent(text -> values.put(name, text));
            } else if (value.isBlank()) {
                unset.add(name);
            } else {
                fallback.ifPresent(text -> values.put(name, text));
                fallback.ifPresent(text -> LikelyMistakes.checkVariable(value, text));
            }
        });
        for (String name : new TreeSet<>(Sets.difference(given.keySet(), declared.keySet()))) {
            params.reportKey("-p sets " + undeclared(name));
        }
    }

    Map<String, String> values() {
        return values;
    }

    List<String> given() {
        return List.copyOf(given.keySet());
    }

    /** The required parameters that were not given. */
    List<String> unset() {
        return unset;
    }

    /** How many {@code $PARAM} values so far named a parameter in {@link #unset}. */
    int unsetUses() {
        return unsetUses;
    }

    void requireAll() {
        for (String name : unset) {
            requireNonNull(declared.get(name))
                    .reportKey("the parameter " + name + " is required; set it with -p " + name + "=VALUE");
        }
    }

    boolean declares(String name) {
        return declared.containsKey(name);
    }

    /** The value, or the parameter's if it is exactly {@code $PARAM}. */
    Optional<Value> resolve(Value value) {
        return value.text().flatMap(text -> {
            if (!REFERENCE.matcher(text).matches()) {
                return literal(value).map(same -> value);
            }
            String name = text.substring(1);
            if (!declares(name)) {
                return value.refuse("uses " + undeclared(name));
            }
            if ("".equals(values.get(name))) {
                return value.refuse(
                        "uses " + Wording.quote(name) + ", which is empty; set it with -p " + name + "=VALUE");
            }
            unsetUses += unset.contains(name) ? 1 : 0;
            return Optional.ofNullable(values.get(name)).map(value::replacedBy);
        });
    }

    Optional<Integer> integer(Value value, int least, int most) {
        return resolve(value).flatMap(resolved -> resolved.integer(least, most));
    }

    /**
     * Reads text in which nothing is expanded. A declared parameter in it is refused, as it would silently stay as
     * typed.
     */
    Optional<String> literal(Value value) {
        return value.text().flatMap(text -> {
            for (Matcher mention = MENTION.matcher(text); mention.find(); ) {
                if (declares(mention.group(1))) {
                    return value.refuse("cannot use $" + mention.group(1) + " like this; " + Wording.PARAMETER_KEYS);
                }
            }
            return Optional.of(text);
        });
    }

    private String undeclared(String name) {
        return Wording.quote(name) + ", which 'params' does not declare" + Wording.suggestion(name, declared.keySet());
    }
}
