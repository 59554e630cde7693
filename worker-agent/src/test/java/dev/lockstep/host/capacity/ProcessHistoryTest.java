package dev.lockstep.host.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.host.capacity.ProcessHistory.Level;
import dev.lockstep.process.os.KernelLimits;
import org.junit.jupiter.api.Test;

class ProcessHistoryTest {
    private final ProcessHistory history = new ProcessHistory();

    private void measure(long left, boolean idle, long now) {
        history.add(new KernelLimits(left, "ulimit -u", 1_000), idle, now);
    }

    @Test
    void remembersTheHighestUseSinceATime() {
        measure(100, true, 0);
        measure(2, false, 1);
        measure(40, false, 2);
        measure(60, false, 3);

        assertThat(history.since(1)).isEqualTo(new ProcessHistory.Peak(Level.EXHAUSTED, "processes (ulimit -u)"));
        assertThat(history.since(2).level()).isEqualTo(Level.HIGH);
        assertThat(history.since(3).level()).isEqualTo(Level.LOW);
    }

    @Test
    void useThatWasAlreadyThereWhenIdleDoesNotCountAsHigh() {
        measure(30, true, 0);
        measure(25, false, 1);

        assertThat(history.since(0).level()).isEqualTo(Level.LOW);
    }
}
