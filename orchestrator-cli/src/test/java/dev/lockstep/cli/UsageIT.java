package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.connection.Ports;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UsageIT {
    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    @Test
    void helpAndVersionGoToStandardOutput() {
        assertThat(sandbox.run("--help").succeeds().out()).contains("run", "agent", "submit", "--zk", "Exit codes");
        assertThat(sandbox.run("schedule", "add", "--help").succeeds().out())
                .contains("lockstep schedule add", "--param");
        assertThat(sandbox.run("--version").succeeds().out()).matches("lockstep \\d+\\.\\d+\\.\\d+\n");
    }

    @Test
    void aUsageErrorIsOneLine() {
        assertThat(sandbox.run("stats").isRefused("did you mean 'status'").err())
                .hasLineCount(1);
        sandbox.run("wait", "job", "--timeout", "soon").isRefused("'soon' is not a duration");
        sandbox.run("jobs", "-o", "yaml").isRefused("use text, json or csv");
        sandbox.run("run", "@missing.yaml").isRefused("@missing.yaml");
        sandbox.run("agent").isRefused("--zk");
    }

    @Test
    void aWrongJobFileGetsAllItsErrorsAndStoresNothing() {
        sandbox.write("bad.yaml", """
            phases:
              - name: a
                run: "true"
                retires: 2
              - name: b
                run: "true"
                count: many
            """);

        sandbox.run("run", "bad.yaml").isRefused("bad.yaml:4:5:", "retries", "bad.yaml:7:12:");

        assertThat(sandbox.dataDir()).doesNotExist();
    }

    @Test
    void withNoClusterAndNoRunCommandsSayHowToStartOne() {
        sandbox.run("cancel", "job").isRefused("--zk", "lockstep run");
        sandbox.run("status", "job").isRefused("--zk", "lockstep run");

        assertThat(sandbox.dataDir()).doesNotExist();
    }

    @Test
    void anUnreachableClusterEndsACommandWhileAnAgentKeepsTrying() {
        String address = "127.0.0.1:" + Ports.free();
        sandbox.run("keygen").succeeds();
        Running agent = sandbox.start("agent", "--zk", address);

        Result jobs = sandbox.run("--zk", address, "jobs").exits(3);

        assertThat(jobs.err()).hasLineCount(1).contains(address);
        assertThat(agent.awaitText("trying").isAlive()).isTrue();
        assertThat(agent.stop().succeeds().err()).contains(address);
    }
}
