package dev.lockstep.spec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.JobSpec;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LingerKeyTest {
    @Test
    void aPhaseSetsItOrInheritsIt() {
        JobSpec job = JobText.read("defaults: {linger: 1m, run: x}\nphases: [{name: a}, {name: b, linger: 0}]")
                .spec();
        assertThat(job.phase("a").failure().linger()).isEqualTo(Duration.ofMinutes(1));
        assertThat(job.phase("b").failure().linger()).isZero();
        assertThat(Feature.of(job)).containsExactly(Feature.LINGER);
    }

    @Test
    void aJobWithoutItNeedsNoNewFormat() {
        JobSpec job = JobText.read("phases: [{name: a, run: x}]").spec();
        assertThat(job.phase("a").failure().linger()).isNull();
        assertThat(Feature.of(job)).isEmpty();
    }
}
