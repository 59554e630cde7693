package dev.lockstep.cli.coordination;

import static dev.lockstep.cli.coordination.ScriptSandbox.SHORT_SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.store.Layout;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BarrierIT {
    @RegisterExtension
    static final ScriptSandbox SANDBOX = new ScriptSandbox();

    @AfterEach
    void nothingIsLeftBehind() {
        assertThat(SANDBOX.tree.children(Layout.PARTIES)).isEmpty();
    }

    @Test
    void neitherAPartyThatTimedOutNorOneThatDisagreesCounts() {
        assertThat(SANDBOX.run("barrier", "b", "--parties", "2", "--timeout", "100ms")
                        .exits(124)
                        .err())
                .contains("1 of 2 parties had come to barrier b");
        Running first = SANDBOX.start("barrier", "b", "--parties", "2");
        Sandbox.eventually("the first party")
                .until(() -> !SANDBOX.tree.children(Layout.PARTIES).isEmpty());
        SANDBOX.run("barrier", "b", "--parties", "3").isRefused("set for 2 parties, not 3", "pid " + first.pid());
        assertThat(first.isAlive()).isTrue();

        SANDBOX.run("barrier", "b", "--parties", "2").succeeds();
        first.await().succeeds();
    }

    @Test
    void partiesLeaveTogetherEachWithItsOwnExitCode() {
        Running quick = inside("together", 2, "echo done; exit 5");
        Running slow = inside("together", 2, "until [ -e go ]; do sleep 0.05; done");
        quick.awaitText("done");
        await().during(Duration.ofMillis(500)).until(quick::isAlive);

        SANDBOX.write("go", "");

        quick.await().exits(5);
        slow.await().succeeds();
    }

    @Test
    void whenAPartyIsKilledInsideTheOthersStopAndSayWho() {
        Running victim = inside("killed", 3, "echo inside; sleep 600");
        Running working = inside("killed", 3, "trap 'echo stopped; exit' TERM; echo inside; sleep 600 & wait");
        Running finished = inside("killed", 3, "echo inside");
        Stream.of(victim, working, finished).forEach(party -> party.awaitText("inside"));

        victim.kill();

        for (Running survivor : List.of(working, finished)) {
            assertThat(survivor.await().exits(1).err()).contains("barrier killed is broken", "pid " + victim.pid());
        }
        assertThat(working.out()).contains("stopped");
    }

    @Test
    void aKilledCommandAlsoBreaksTheBarrier() {
        Running victim = inside("crashed", 2, "kill -KILL $$");
        Running other = inside("crashed", 2, "true");

        victim.await().exits(137);
        assertThat(other.await().exits(1).err()).contains("pid " + victim.pid() + ") died inside");
    }

    @Test
    void mistakesAreRefusedAndThePlainFormIsExplained() {
        Running plain = SANDBOX.start("barrier");
        Running nobody = SANDBOX.start("barrier", "b", "--parties", "0");

        plain.await().isRefused("--parties N", "gang: true");
        nobody.await().isRefused("1 to 1000 parties");
    }

    private static Running inside(String name, int parties, String script) {
        return SANDBOX.start("barrier", name, "--parties=" + parties, SHORT_SESSION, "--", "bash", "-c", script);
    }
}
