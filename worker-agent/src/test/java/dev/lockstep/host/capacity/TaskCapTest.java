package dev.lockstep.host.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TaskCapTest {
    private static final long SECOND = 1_000_000_000;

    private final TaskCap cap = new TaskCap();

    @Test
    void followsTheLastMeasurement() {
        cap.onMeasured(3, 2, 0);
        assertThat(cap.value()).isEqualTo(5);
        cap.onMeasured(0, 0, SECOND);
        assertThat(cap.value()).isZero();
    }

    @Test
    void halvesOnceForEachShortageAndGrowsBackWhileThereIsRoom() {
        cap.onShortage(16, 0);
        cap.onShortage(15, SECOND / 2);
        assertThat(cap.value()).isEqualTo(8);
        cap.onShortage(8, 2 * SECOND);
        assertThat(cap.value()).isEqualTo(4);

        cap.onMeasured(4, 5_000, 3 * SECOND);
        assertThat(cap.value()).isEqualTo(4);
        cap.onMeasured(4, 5_000, 7 * SECOND);
        assertThat(cap.value()).isEqualTo(5);
        cap.onMeasured(0, 5_000, 600 * SECOND);
        assertThat(cap.value()).isEqualTo(5_000);
    }
}
