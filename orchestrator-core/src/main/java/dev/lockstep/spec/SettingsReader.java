package dev.lockstep.spec;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.Settings;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.InvalidArgumentException;
import dev.lockstep.value.Limits;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the arguments of {@code lockstep set}. */
public final class SettingsReader {
    private static final List<String> KEYS = List.of("priority", "parallel", "per_worker", "allow_failures");

    private SettingsReader() {}

    public static Settings read(Map<String, String> given) {
        if (given.isEmpty()) {
            throw new InvalidArgumentException(
                    "name what to set, as in parallel=4; the keys are " + String.join(", ", KEYS));
        }
        for (String key : given.keySet()) {
            if (!KEYS.contains(key)) {
                throw new InvalidArgumentException(Wording.quote(key) + " cannot be set"
                        + Wording.nearest(key, KEYS)
                                .map(Wording::didYouMean)
                                .orElse("; the keys are " + String.join(", ", KEYS)));
            }
        }
        String allowed = given.get("allow_failures");
        FailurePolicy.Allowance allowance =
                allowed != null && allowed.endsWith("%") ? FailureReader.percentage(allowed) : null;
        if (allowed != null && allowance == null) {
            allowance =
                    new FailurePolicy.Allowance(requireNonNull(number(given, "allow_failures", 0, Limits.TASKS)), 0);
        }
        return new Settings(
                number(given, "priority", Integer.MIN_VALUE + 1, Integer.MAX_VALUE),
                number(given, "parallel", 1, Limits.TASKS),
                number(given, "per_worker", 1, Limits.TASKS),
                allowance);
    }

    private static @Nullable Integer number(Map<String, String> given, String key, int least, int most) {
        String text = given.get(key);
        Integer number = text == null ? null : Ints.tryParse(text);
        if (text != null && (number == null || number < least || number > most)) {
            throw new InvalidArgumentException(
                    key + " takes a whole number from " + least + " to " + most + ", not " + Wording.quote(text));
        }
        return number;
    }
}
