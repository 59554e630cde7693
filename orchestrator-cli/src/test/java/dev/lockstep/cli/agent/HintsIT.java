package dev.lockstep.cli.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.connection.Ports;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HintsIT {
    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    @Test
    void theCommandsThatARunSuggestsFindItsJobEvenIfTheEnvironmentNamesACluster() {
        sandbox.export("LOCKSTEP_ZK", "127.0.0.1:" + Ports.free());
        sandbox.write(
                "job.yaml",
                "phases: [{name: a, pause_before: true, count: 12, allow_failures: 11, run: 'echo said; false'}]");
        Running run = sandbox.start("run", "job.yaml", "--data-dir", "my data").awaitText("lockstep resume");

        assertThat(follow(run.err(), "lockstep resume")).contains("resumed job-1");
        String report = run.await().exits(1).err();
        assertThat(follow(report, "lockstep logs")).contains("said");
        assertThat(follow(report, "lockstep tasks").lines()).hasSize(13);
    }

    private String follow(String output, String command) {
        return sandbox.shell(output.substring(output.indexOf(command))
                        .lines()
                        .findFirst()
                        .orElseThrow())
                .succeeds()
                .out();
    }
}
