package dev.lockstep.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.ResourceLimits;
import dev.lockstep.job.definition.Resources;
import org.junit.jupiter.api.Test;

class LimitsKeyTest {
    private static PhaseSpec phase(String keys) {
        return JobText.read("phases: [{name: a, run: x, " + keys + "}]").spec().phase("a");
    }

    @Test
    void theMemoryLimitIsReservedUnlessResourcesSayOtherwise() {
        assertThat(phase("limits: {memory: 2k, cpu: 0.255}").limits()).isEqualTo(new ResourceLimits(2_048, 26));
        assertThat(phase("limits: {memory: 2k}").placement().resources().amount(Resources.MEMORY))
                .isEqualTo(2_048);
        assertThat(phase("limits: {memory: 2k}, resources: {memory: 1k}")
                        .placement()
                        .resources()
                        .amount(Resources.MEMORY))
                .isEqualTo(1_024);
        assertThat(phase("limits: {memory: 2k}, resources: {memory: 0}")
                        .placement()
                        .resources())
                .isEqualTo(Resources.ONE_SLOT);
    }

    @Test
    void zeroIsNoLimit() {
        assertThat(phase("limits: {memory: 0, cpu: 0}").limits()).isNull();
    }

    @Test
    void mistakesAreNamed() {
        assertThatThrownBy(() -> phase("limits: {cpus: 1}"))
                .hasMessageContaining("unknown key 'cpus' in 'limits'")
                .hasMessageContaining("'cpu'");
        assertThatThrownBy(() -> phase("limits: {cpu: 500m}")).hasMessageContaining("write 2 or 0.5");
    }

    @Test
    void bothKeysNeedTheNewFormat() {
        JobSpec job = JobText.read("phases: [{name: a, run: x, limits: {cpu: 1}, lost_after: 1h}]")
                .spec();

        assertThat(Feature.of(job)).containsExactly(Feature.LOST_AFTER, Feature.LIMITS);
    }
}
