package dev.lockstep.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class GracePolicyTest {
    private static final Duration LEASE = Duration.ofSeconds(22);
    private final GracePolicy policy = new GracePolicy(LEASE, true);

    @Test
    void lostAfterAppliesFromTheStartUnlessTheLeaseIsLonger() {
        assertThat(policy.of(Duration.ofHours(1), Duration.ZERO, null)).isEqualTo(Duration.ofHours(1));
        assertThat(policy.of(Duration.ofSeconds(5), Duration.ofDays(1), null)).isNull();
    }

    @Test
    void theDefaultStaysNearATenthOfTheAgeAndTakesFewWrites() {
        Duration stated = null;
        Set<Duration> written = new HashSet<>();
        for (Duration age = Duration.ZERO; age.toHours() < 24; age = age.plusSeconds(3)) {
            stated = policy.of(null, age, stated);
            written.add(stated);
            long expected = Math.max(LEASE.toMillis(), Math.min(age.toMillis() / 10, 600_000));
            assertThat((stated == null ? LEASE : stated).toMillis()).isBetween(expected * 95 / 100, expected);
        }

        assertThat(stated).isEqualTo(Duration.ofMinutes(10));
        assertThat(written).hasSizeLessThan(75);
    }

    @Test
    void aClusterOfFormatOneGivesNoDefault() {
        assertThat(new GracePolicy(LEASE, false).of(null, Duration.ofDays(1), null))
                .isNull();
    }
}
