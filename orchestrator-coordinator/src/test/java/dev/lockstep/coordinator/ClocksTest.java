package dev.lockstep.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.scheduler.state.DecisionTime;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClocksTest {
    private static final long MONTH = Duration.ofDays(30).toMillis();
    private final SteadyClock clock = new SteadyClock();

    @ParameterizedTest
    @ValueSource(ints = {1, -1})
    void aShortJumpIsIgnored(int direction) {
        clock.read(5 * MONTH, 0);

        assertThat(clock.read((5 + direction) * MONTH + 1_000, 1_000).millis()).isEqualTo(5 * MONTH + 1_000);
        assertThat(clock.read((5 + direction) * MONTH + 7_000, 7_000).millis()).isEqualTo(5 * MONTH + 7_000);
        assertThat(clock.read(5 * MONTH + 8_000, 8_000))
                .isEqualTo(new DecisionTime(5 * MONTH + 8_000, Duration.ofSeconds(8), 8_000));
    }

    @Test
    void aJumpThatLastsIsFollowedAndCountsAsSteadyFromWhenItCame() {
        clock.read(0, 0);
        clock.read(MONTH + 10_000, 10_000);

        assertThat(clock.read(MONTH + 70_000, 70_000))
                .isEqualTo(new DecisionTime(MONTH + 70_000, Duration.ofMinutes(1), 70_000));
    }

    @Test
    void aSmallCorrectionIsFollowedAtOnce() {
        clock.read(MONTH, 0);

        assertThat(clock.read(MONTH - 2_000, 1_000).millis()).isEqualTo(MONTH - 2_000);
    }

    @Test
    void aStallAddsUpOverTermsAndEndsWithProgressOrASuccessor() {
        StallTimer stall = new StallTimer();
        long second = 1_000_000_000L;
        stall.onAttempt(0);
        stall.onStoodDown(second);
        stall.onAttempt(5 * second);
        assertThat(stall.elapsed(100 * second)).isEqualTo(Duration.ofSeconds(100));

        stall.onProgress();
        assertThat(stall.elapsed(101 * second)).isZero();

        stall.onAttempt(102 * second);
        stall.onStoodDown(103 * second);
        assertThat(stall.elapsed(104 * second)).isEqualTo(Duration.ofSeconds(2));
        assertThat(stall.elapsed(140 * second)).isZero();
    }
}
