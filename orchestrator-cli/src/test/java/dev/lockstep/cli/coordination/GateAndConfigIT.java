package dev.lockstep.cli.coordination;

import static dev.lockstep.cli.coordination.ScriptSandbox.SHORT_SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.coordination.ClusterConfig;
import dev.lockstep.coordination.Gate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GateAndConfigIT {
    @RegisterExtension
    static final ScriptSandbox SANDBOX = new ScriptSandbox();

    @Test
    void aClosedGateHoldsScriptsUntilItIsOpened() {
        SANDBOX.run("gate", "close", "eu/west").succeeds();
        Running waiting = SANDBOX.start("gate", "wait", "eu/west");
        Running withTimeout = SANDBOX.start("gate", "wait", "eu/west", "--timeout", "100ms");

        assertThat(SANDBOX.run("gate", "list", "-o", "json").succeeds().json().findValuesAsText("name"))
                .containsExactly("eu/west");
        assertThat(withTimeout.await().exits(124).err()).contains("gate eu/west is closed");
        assertThat(waiting.awaitText("waiting for gate eu/west").isAlive()).isTrue();
        SANDBOX.run("gate", "open", "eu/west").succeeds();
        waiting.await().succeeds();
    }

    @Test
    void aGateIsClosedOnlyWhileItsCommandRuns() {
        String listing = SANDBOX.shell("lockstep gate close backup -- bash -c 'lockstep gate list; exit 4'")
                .exits(4)
                .out();

        assertThat(listing).containsPattern("backup +closed +bash \\(");
        assertThat(Gate.list(SANDBOX.tree)).isEmpty();
    }

    @Test
    void aGateOpensWhenItsCloserIsKilledAndNotBeforeTheCommandIsDead() {
        Running closer = SANDBOX.start(
                        "gate", "close", "backup", SHORT_SESSION, "--", "bash", "-c", "echo $$; exec sleep 600")
                .awaitText("\n");
        long command = Long.parseLong(closer.out().strip());

        closer.kill();

        Sandbox.eventually("an open gate").until(() -> Gate.list(SANDBOX.tree).isEmpty());
        assertThat(Sandbox.isRunning(command)).isFalse();
    }

    @Test
    void configIsPushedAndIsRightAgainAfterADisconnect() {
        ClusterConfig config = new ClusterConfig(SANDBOX.tree);
        TcpProxy proxy = SANDBOX.zooKeeper.proxy();
        Running watch = SANDBOX.start("config", "watch", "rate", "--zk", "127.0.0.1:" + proxy.port());
        watch.awaitText("rate is not set");
        SANDBOX.run("config", "set", "rate", "-5").succeeds();
        watch.awaitText("-5\n");

        proxy.cut();
        config.set("other", "é");
        config.set("rate", "two\nlines");
        proxy.restore();

        assertThat(watch.awaitText("lines\n").stop().lines()).containsExactly("-5", "two\\nlines");
        Running get = SANDBOX.start("config", "get", "rate");
        assertThat(SANDBOX.run("config", "list", "-o", "json")
                        .succeeds()
                        .json()
                        .path("other")
                        .asText())
                .isEqualTo("é");
        assertThat(get.await().succeeds().out()).isEqualTo("two\nlines\n");
        SANDBOX.run("config", "delete", "rate").succeeds();
        assertThat(config.list()).containsOnlyKeys("other");
    }

    @Test
    void wrongKeysAreRefused() {
        Running missing = SANDBOX.start("config", "delete", "missing");
        Running escaping = SANDBOX.start("config", "set", "../x", "1");

        missing.await().isRefused("config key missing is not set");
        escaping.await().isRefused("'../x' is not a config key");
    }
}
