package dev.lockstep.daemon.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Outcome;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetricsPageTest {
    @Test
    void namesTypesAndLabelsAreThoseThatAlertsRelyOn() {
        AgentMetrics metrics = new AgentMetrics(
                true,
                null,
                8,
                3,
                Map.of(Outcome.Kind.SUCCEEDED, 5L, Outcome.Kind.LOST, 2L),
                40,
                6,
                Duration.ofMillis(1_250),
                true,
                Duration.ofMillis(20_500),
                260_000_000,
                Duration.ofSeconds(61));

        assertThat(MetricsPage.render(metrics)).endsWith("\n");
        assertThat(MetricsPage.render(metrics).lines().filter(line -> !line.startsWith("# HELP ")))
                .containsExactlyElementsOf("""
                    # TYPE lockstep_barrier_wait_seconds summary
                    lockstep_barrier_wait_seconds_count 6
                    lockstep_barrier_wait_seconds_sum 1.25
                    # TYPE lockstep_coordinator_stalled_seconds gauge
                    lockstep_coordinator_stalled_seconds 61.0
                    # TYPE lockstep_healthy gauge
                    lockstep_healthy 1.0
                    # TYPE lockstep_leader gauge
                    lockstep_leader 1.0
                    # TYPE lockstep_lease_remaining_seconds gauge
                    lockstep_lease_remaining_seconds 20.5
                    # TYPE lockstep_slots gauge
                    lockstep_slots 8.0
                    # TYPE lockstep_slots_used gauge
                    lockstep_slots_used 3.0
                    # TYPE lockstep_store_bytes gauge
                    lockstep_store_bytes 2.6E8
                    # TYPE lockstep_tasks_total counter
                    lockstep_tasks_total{outcome="failed"} 0.0
                    lockstep_tasks_total{outcome="lost"} 2.0
                    lockstep_tasks_total{outcome="stopped"} 0.0
                    lockstep_tasks_total{outcome="succeeded"} 5.0
                    # TYPE lockstep_tasks_queued gauge
                    lockstep_tasks_queued 40.0
                    """.lines().toList());
    }
}
