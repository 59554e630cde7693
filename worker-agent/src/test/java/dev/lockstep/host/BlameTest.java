package dev.lockstep.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.AttemptId;
import dev.lockstep.job.PhaseId;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BlameTest {
    private final Blame blame = new Blame();

    private boolean isBlameless(int index, int attempt, boolean ranAlone) {
        return blame.lose(new AttemptId(new PhaseId(1, 1), index, attempt), "full", ranAlone)
                .blameless();
    }

    @Test
    void aTaskThatRanAloneIsCharged() {
        assertThat(isBlameless(0, 1, true)).isFalse();
    }

    @Test
    void oneAmongSeveralIsLetOffOnlyAFewTimes() {
        assertThat(IntStream.rangeClosed(1, 5).mapToObj(attempt -> isBlameless(0, attempt, false)))
                .containsExactly(true, true, true, false, false);
        assertThat(isBlameless(1, 1, false)).isTrue();
    }
}
