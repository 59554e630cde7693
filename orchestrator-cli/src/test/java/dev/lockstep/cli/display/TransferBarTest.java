package dev.lockstep.cli.display;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class TransferBarTest {
    @Test
    void saysTheRateAndTheTimeLeft() {
        assertThat(TransferBar.describe(1L << 29, 1L << 31, Duration.ofSeconds(4)))
                .isEqualTo("25% 512 MiB of 2 GiB, 128 MiB/s, 12s left");
        assertThat(TransferBar.describe(0, 1L << 31, Duration.ofSeconds(4))).isEqualTo("0% 0 B of 2 GiB");
    }

    @Test
    void theBarGivesWayToTheWords() {
        assertThat(TransferBar.line("sending", 0.5, "9s left", 20)).isEqualTo("sending ██░░ 9s left");
        assertThat(TransferBar.line("sending", 0.5, "9s left", 15)).isEqualTo("sending 9s left");
    }
}
