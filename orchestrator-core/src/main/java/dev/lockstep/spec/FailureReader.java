package dev.lockstep.spec;

import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.FailurePolicy.Allowance;
import dev.lockstep.spec.syntax.Section;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;

/** Reads the keys about retries, timeouts and allowed failures. */
final class FailureReader {
    static final int MOST_RETRIES = 1_000_000;

    private static final int HIGHEST_EXIT_CODE = 255;
    private static final int MILLION = 1_000_000;

    /** The values of {@code on_lost}. */
    enum OnLost {
        RETRY,
        FAIL
    }

    private FailureReader() {}

    static FailurePolicy read(Section phase, boolean gang) {
        FailurePolicy defaults = FailurePolicy.DEFAULT;
        boolean atMostOnce = phase.get("on_lost").choice(OnLost.class).orElse(OnLost.RETRY) == OnLost.FAIL;
        Value retries = atMostOnce ? phase.own("retries") : phase.get("retries");
        Value allowed = gang ? phase.own("allow_failures") : phase.get("allow_failures");
        Allowance allowance = allowance(allowed).orElse(Allowance.NONE);
        if (gang && !allowance.equals(Allowance.NONE)) {
            allowed.reportKey("'allow_failures' cannot go with 'gang', which succeeds or fails as a whole");
        }
        return new FailurePolicy(
                retries.integer(0, MOST_RETRIES).orElse(defaults.retries()),
                phase.get("retry_delay").duration().orElse(defaults.retryDelay()),
                exitCodes(phase.get("retry_on")),
                phase.get("timeout").timeout().orElse(null),
                phase.get("stall_timeout").timeout().orElse(null),
                phase.get("kill_grace").duration().orElse(defaults.killGrace()),
                allowance,
                phase.get("fail_fast").flag().orElse(defaults.failFast()),
                atMostOnce,
                phase.get("linger").duration().orElse(null),
                phase.get("lost_after").duration().orElse(null));
    }

    private static List<Integer> exitCodes(Value value) {
        List<Value> codes = value.oneOrList();
        if (value.isList() && codes.isEmpty()) {
            value.refuse("lists no exit code; for no retries write 'retries: 0'");
        }
        return codes.stream()
                .flatMap(code -> code.integer(1, HIGHEST_EXIT_CODE).stream())
                .distinct()
                .toList();
    }

    private static Optional<Allowance> allowance(Value value) {
        return value.text()
                .flatMap(text -> text.endsWith("%")
                        ? value.parsed(FailureReader::percentage)
                        : value.integer(0, Limits.TASKS).map(count -> new Allowance(count, 0)));
    }

    static Allowance percentage(String text) {
        String number = text.substring(0, text.length() - 1).strip();
        if (number.matches("[0-9]{1,3}(\\.[0-9]{1,4})?")) {
            int millionths = new BigDecimal(number).movePointRight(4).intValueExact();
            if (millionths <= MILLION) {
                return new Allowance(0, millionths);
            }
        }
        throw new RefusedException(
                Wording.quote(text) + " is not a percentage from 0% to 100% with at most 4 decimals");
    }
}
