package dev.lockstep.spec.syntax;

import static java.util.Objects.requireNonNull;

import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as users type them, in job files and in options. */
public final class Durations {
    private static final String NUMBER = "[0-9]+(?:\\.[0-9]+)?";
    private static final Pattern PART = Pattern.compile("(" + NUMBER + ") ?(ms|s|m|h|d) ?");
    private static final Pattern WHOLE = Pattern.compile("(?:" + PART + "){1,5}");
    private static final Pattern CLOCK = Pattern.compile("([0-9]+):([0-5][0-9]):([0-5][0-9])");
    private static final Map<String, Long> MILLIS =
            Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

    /** A century, so that adding a duration to a clock in nanoseconds cannot overflow. */
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private static final int LONGEST_TEXT = 60;

    private Durations() {}

    /** Reads {@code 500ms}, {@code 90s}, {@code 1h30m}, {@code 1.5d}, {@code 1:30:00} or seconds, rounded up to a millisecond. */
    public static Duration parse(String text) {
        String typed = withUnits(text.strip());
        if (typed.length() > LONGEST_TEXT || !WHOLE.matcher(typed).matches()) {
            throw new RefusedException(Wording.quote(text)
                    + " is not a duration; write 500ms, 90s, 5m, 1h30m, 2d, H:MM:SS or plain seconds");
        }
        BigDecimal millis = BigDecimal.ZERO;
        for (Matcher part = PART.matcher(typed); part.find(); ) {
            long unit = requireNonNull(MILLIS.get(part.group(2)));
            millis = millis.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(unit)));
        }
        if (millis.compareTo(BigDecimal.valueOf(LONGEST.toMillis())) > 0) {
            throw new RefusedException(Wording.quote(text) + " is longer than the limit of " + Text.duration(LONGEST));
        }
        return Duration.ofMillis(millis.setScale(0, RoundingMode.UP).longValueExact());
    }

    private static String withUnits(String text) {
        Matcher clock = CLOCK.matcher(text);
        if (clock.matches()) {
            return clock.replaceFirst("$1h$2m$3s");
        }
        return text.matches(NUMBER) ? text + "s" : text;
    }
}
