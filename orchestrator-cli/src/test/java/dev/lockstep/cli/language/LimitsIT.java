package dev.lockstep.cli.language;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.value.Limits;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Usage and limits, as commands show them. */
@EnabledOnOs(OS.LINUX)
class LimitsIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void start() throws Exception {
        CLUSTER.startAgents(coordinator("boss"), worker("w", 3));
    }

    @Test
    void aTaskOverItsMemoryFailsAloneAndTheOthersShowTheirUsageWhileTheyRun() {
        TestJob job = CLUSTER.submit("heavy", """
                phases:
                  - name: hold
                    items: [10, 200, 30]
                    limits: {memory: 60m, cpu: 1}
                    resources: {memory: 0}
                    allow_failures: 1
                    run: dd if=/dev/zero bs=${ITEM}M count=1 | { await go; cat > /dev/null; }
                """);

        job.await(status -> status.phases().get(0).failed() == 1
                && status.phases().get(0).runningTasks().stream()
                        .anyMatch(task -> task.peakMemoryBytes() != null && task.peakMemoryBytes() > 30 * Limits.MIB));
        job.touch("go").succeeds();

        JsonNode sorted = job.command("tasks", "--sort", "memory", "-o", "json")
                .succeeds()
                .json();
        assertThat(sorted.findValuesAsText("item")).containsExactly("200", "30", "10");
        assertThat(sorted.at("/0/reason").asText()).isEqualTo("used more than its 60 MiB");
        assertThat(sorted.at("/0/exit_code").asInt()).isEqualTo(137);
        assertThat(sorted.at("/1/cpu_seconds").asDouble()).isPositive();
        assertThat(job.phase("hold").usage().peakMemoryBytes().largestTask()).isEqualTo(2);
        assertThat(job.command("status").succeeds().out())
                .containsPattern("median / largest: time .*, CPU .*, memory 1[0-9.]+ MiB / 3[0-9.]+ MiB")
                .contains("limits.cpu is not enforced");
        assertThat(CLUSTER.command("workers").succeeds().out()).contains("sampling");
    }
}
