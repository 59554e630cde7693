package dev.lockstep.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.PhaseId;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LossAllowanceTest {
    @Test
    void eachTaskHasThreeUncountedLosses() {
        LossAllowance allowance = new LossAllowance();
        PhaseId phase = new PhaseId(1, 1);

        assertThat(IntStream.rangeClosed(1, 5).mapToObj(attempt -> allowance.take(new AttemptId(phase, 0, attempt))))
                .containsExactly(true, true, true, false, false);
        assertThat(allowance.take(new AttemptId(phase, 1, 1))).isTrue();
    }
}
