package dev.lockstep.cli.coordination;

import static dev.lockstep.cli.coordination.ScriptSandbox.SHORT_SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Running;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.coordination.Locks;
import dev.lockstep.store.Layout;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LockIT {
    @RegisterExtension
    static final ScriptSandbox SANDBOX = new ScriptSandbox();

    @Test
    void holdersTakeTurnsInOrderWithRisingTokens() {
        String record = "echo $0 $LOCKSTEP_LOCK_TOKEN >> turns";
        Running first = SANDBOX.start(
                        "lock",
                        "db",
                        "--",
                        "bash",
                        "-c",
                        record + "; echo holding; until [ -e go ]; do sleep 0.05; done; exit 7",
                        "first")
                .awaitText("holding");
        Running second = SANDBOX.start("lock", "db", "--", "bash", "-c", record, "second")
                .awaitText("waiting for lock db");
        Running third = SANDBOX.start("lock", "db", "--", "bash", "-c", record, "third");
        Running noWait = SANDBOX.start("lock", "db", "--no-wait", "--", "touch", "ran");
        Running withTimeout = SANDBOX.start("lock", "db", "--timeout", "100ms", "--", "touch", "ran");

        assertThat(noWait.await().exits(1).err()).contains("lock db is held by bash (", "pid " + first.pid());
        assertThat(withTimeout.await().exits(124).err()).contains("timed out after 100ms", "pid " + first.pid());
        SANDBOX.write("go", "");
        first.await().exits(7);
        second.await().succeeds();
        third.await().succeeds();

        List<String[]> turns =
                SANDBOX.read("turns").lines().map(line -> line.split(" ")).toList();
        assertThat(turns).extracting(turn -> turn[0]).containsExactly("first", "second", "third");
        assertThat(turns.stream().map(turn -> Long.parseLong(turn[1])).toList())
                .isSorted()
                .doesNotHaveDuplicates();
        assertThat(SANDBOX.folder().resolve("ran")).doesNotExist();
        assertThat(SANDBOX.tree.children(Layout.LOCKS)).isEmpty();
    }

    /**
     * Each command also holds a file lock, which the next holder can take only if all the command's processes have
     * ended.
     */
    @Test
    void theCommandIsDeadBeforeTheNextHolderStartsWhenItsHolderIsKilledFrozenOrCutOff() {
        TcpProxy proxy = SANDBOX.zooKeeper.proxy();
        Running killed = hold("killed", SANDBOX.zooKeeper.port());
        Running frozen = hold("frozen", SANDBOX.zooKeeper.port());
        Running cutOff = hold("cut-off", proxy.port());
        List<Running> next = Stream.of("killed", "frozen", "cut-off")
                .map(name -> SANDBOX.start("lock", name, "--", "flock", "--nonblock", name, "true"))
                .toList();
        next.forEach(waiter -> waiter.awaitText("waiting for lock"));

        killed.kill();
        frozen.signal("STOP");
        proxy.blackHole();

        next.forEach(waiter -> waiter.await().succeeds());
        assertThat(frozen.signal("CONT").await().exits(3).err()).contains("lost lock frozen");
        assertThat(cutOff.await().exits(3).err()).contains("lost lock cut-off", "flock was killed");
    }

    private static Running hold(String name, int port) {
        return SANDBOX.start(
                        "lock",
                        name,
                        SHORT_SESSION,
                        "--zk",
                        "127.0.0.1:" + port,
                        "--",
                        "flock",
                        name,
                        "bash",
                        "-c",
                        "trap '' TERM; setsid sleep 600 & echo holding; wait")
                .awaitText("holding");
    }

    @Test
    void aShortOutageKillsNothingAndTermReleasesTheLockOnlyAfterTheCleanUp() {
        TcpProxy proxy = SANDBOX.zooKeeper.proxy();
        Running holder = SANDBOX.start(
                        "lock",
                        "tidy",
                        "--zk",
                        "127.0.0.1:" + proxy.port(),
                        "--",
                        "bash",
                        "-c",
                        "trap 'sleep 0.3; touch tidied; exit' TERM; echo holding; sleep 600 & wait")
                .awaitText("holding");
        proxy.cut();
        Running next =
                SANDBOX.start("lock", "tidy", "--", "test", "-e", "tidied").awaitText("waiting for lock");
        proxy.restore();
        Running leaving = SANDBOX.start("lock", "tidy", "--", "false").awaitText("waiting for lock");

        leaving.signal("INT").await().exits(130);
        assertThat(new Locks(SANDBOX.tree).list().get(0).waiters()).hasSize(1);
        holder.stop().exits(143);
        next.await().succeeds();
    }

    @Test
    void theCommandGetsItsInputAndArgumentsAsTyped() {
        assertThat(SANDBOX.shell(
                                "echo in | lockstep lock 'a/b c' -- bash -c 'cat; printf \"<%s>\" \"$@\"' - -o -- 'é $x' ''")
                        .succeeds()
                        .out())
                .isEqualTo("in\n<-o><--><é $x><>");
    }

    @Test
    void mistakesAreRefusedBeforeAnythingIsLocked() {
        Running noCommand = SANDBOX.start("lock", "db");
        Running noName = SANDBOX.start("lock", "--", "touch", "ran");
        Running badName = SANDBOX.start("lock", "a\nb", "--", "touch", "ran");
        Running noSession = SANDBOX.start("lock", "db", "--session-timeout", "0", "--", "touch", "ran");

        noSession.await().isRefused("at least 1s");
        noCommand.await().isRefused("needs a command");
        noName.await().isRefused("lockstep lock NAME -- CMD");
        badName.await().isRefused("control characters: a\\nb");
    }
}
