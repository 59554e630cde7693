package dev.lockstep.coordination;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LeaseTest {
    @ParameterizedTest
    @CsvSource({"1000, 250", "1000, 500", "2000, 500", "4000, 2000", "6000, 2000", "30000, 2000", "600000, 2000"})
    void endsBeforeTheSessionCanAndSurvivesSeveralMissedHeartbeats(long timeoutMillis, long tickMillis) {
        Lease lease = new Lease(Duration.ofMillis(timeoutMillis));
        long sent = Long.MAX_VALUE - 5;
        Duration length = Duration.ofNanos(lease.deadlineNanos(sent) - sent);

        Duration earliestExpiry =
                Duration.ofMillis(timeoutMillis - tickMillis / 2).minus(lease.heartbeatInterval());
        assertThat(length).isLessThanOrEqualTo(earliestExpiry.minusMillis(100));
        assertThat(length).isGreaterThan(lease.heartbeatInterval().multipliedBy(5));
    }

    @Test
    void theDefaultOutlastsAnOutageOfFifteenSecondsAndTheReconnect() {
        Lease lease = new Lease(Duration.ofSeconds(30));

        assertThat(lease.length().minus(lease.heartbeatInterval())).isGreaterThan(Duration.ofSeconds(15 + 3));
    }
}
