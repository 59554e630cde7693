package dev.lockstep.spec.syntax;

import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and amounts as users type them, in job files and in options. */
public final class Sizes {
    private static final Pattern SIZE =
            Pattern.compile("([0-9]{1,30}(?:\\.[0-9]{1,30})?) ?([kmgtp])(?:ib?|b)?|([0-9]{1,30}) ?b?");
    private static final String UNITS = "kmgtp";

    /** Small enough that the amounts of thousands of tasks can be added up. */
    private static final long LARGEST = 1L << 50;

    private Sizes() {}

    /** Reads {@code 4096}, {@code 512m}, {@code 1.5g} or {@code 4GiB}. Every unit is a power of 1024. */
    public static long parse(String text) {
        Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            throw new RefusedException(Wording.quote(text) + " is not an amount; write 2, 64k, 512m or 4g");
        }
        BigDecimal amount = size.group(3) != null
                ? new BigDecimal(size.group(3))
                : new BigDecimal(size.group(1))
                        .multiply(BigDecimal.valueOf(1024).pow(UNITS.indexOf(size.group(2)) + 1));
        if (amount.compareTo(BigDecimal.valueOf(LARGEST)) > 0) {
            throw new RefusedException(Wording.quote(text) + " is more than the limit of " + Text.size(LARGEST));
        }
        return amount.setScale(0, RoundingMode.UP).longValueExact();
    }
}
