package dev.lockstep.process;

import static dev.lockstep.process.SupervisorFixture.awaitDead;
import static dev.lockstep.process.SupervisorFixture.awaitPids;
import static dev.lockstep.process.SupervisorFixture.eventually;
import static dev.lockstep.process.SupervisorFixture.signal;
import static dev.lockstep.process.SupervisorFixture.watchdogsOf;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.lockstep.process.os.ProcFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What happens to supervised processes when their JVM is killed, frozen or signalled. */
@EnabledOnOs(OS.LINUX)
class WatchdogTest {
    /** Four processes that ignore TERM: an orphan in the same group, one in another session, a daemon, and the root. */
    private static final String PROCESS_TREE = """
            trap '' TERM INT
            sleeper() { exec "$@" sh -c 'echo $$ >> pids; exec sleep 120'; }
            (sleeper env -i &)
            sleeper setsid env -i &
            (sleeper $DAEMON &)
            sleeper env -i""";

    @TempDir
    Path folder;

    private Process jvm;

    @AfterEach
    void killJvm() {
        if (jvm != null) {
            jvm.destroyForcibly();
        }
    }

    private void startJvm(SupervisorFixture fixture, int leaseSeconds, String prelude, String script)
            throws IOException {
        startJvm(LeaseHolder.class, fixture, leaseSeconds, prelude, script);
    }

    /** Starts the JVM in its own process group, as a shell would. */
    private void startJvm(Class<?> main, SupervisorFixture fixture, int leaseSeconds, String prelude, String script)
            throws IOException {
        // Checks the fixture's assumptions here, because a failed one in the other JVM would not skip the test.
        fixture.open(folder).close();
        ProcessBuilder builder = new ProcessBuilder(
                "setsid",
                "bash",
                "-c",
                prelude + "\nexec \"$@\"",
                "bash",
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName(),
                fixture.name(),
                folder.toString(),
                "" + leaseSeconds,
                script);
        builder.environment()
                .put("DAEMON", fixture == SupervisorFixture.PORTABLE_WITHOUT_PROC ? "env" : "setsid env -i");
        jvm = builder.redirectErrorStream(true)
                .redirectOutput(folder.resolve("out").toFile())
                .start();
    }

    private String outputAtExit() throws Exception {
        assertThat(jvm.waitFor(SupervisorFixture.TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                .isTrue();
        return Files.readString(folder.resolve("out"), ISO_8859_1);
    }

    @ParameterizedTest
    @EnumSource
    void killingTheJvmKillsItsProcessesLongBeforeTheLeaseEnds(SupervisorFixture fixture) throws Exception {
        startJvm(fixture, 3600, "", PROCESS_TREE);
        List<Long> pids = awaitPids(folder, 4);
        long watchdog = watchdogsOf(jvm.toHandle()).get(0).pid();

        jvm.destroyForcibly();

        awaitDead(pids);
        awaitDead(List.of(watchdog));
    }

    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "PORTABLE"})
    void freezingTheJvmsWholeGroupKillsAtTheDeadlineAndLosesTheTask(SupervisorFixture fixture) throws Exception {
        startJvm(fixture, 2, "", PROCESS_TREE);
        List<Long> pids = awaitPids(folder, 4);

        long watchdog = watchdogsOf(jvm.toHandle()).get(0).pid();
        String faultsBefore = pageFaultsOfChildren(watchdog);

        signal("STOP", -jvm.pid());
        awaitDead(pids);
        assertThat(pageFaultsOfChildren(watchdog))
                .as("it must not fork, since no process may be left")
                .isEqualTo(faultsBefore);
        signal("CONT", -jvm.pid());

        assertThat(outputAtExit()).endsWith("lost, expired true\n");
    }

    @Test
    void launchesThatAreUnderWayWhenTheJvmDiesAreKilledToo() throws Exception {
        startJvm(ConcurrentLaunches.class, SupervisorFixture.NATIVE, 0, "", "");
        eventually(() -> !processesInFolder().isEmpty());
        long watchdog = watchdogsOf(jvm.toHandle()).get(0).pid();

        jvm.destroyForcibly();

        awaitDead(List.of(watchdog));
        assertThat(processesInFolder()).isEmpty();
    }

    private static String pageFaultsOfChildren(long pid) {
        return Splitter.on(' ').splitToList(ProcFiles.read(pid + "/stat")).get(10);
    }

    private List<ProcessHandle> processesInFolder() {
        return ProcessHandle.allProcesses().filter(this::isInFolder).toList();
    }

    private boolean isInFolder(ProcessHandle process) {
        try {
            return Files.isSameFile(Path.of("/proc/" + process.pid() + "/cwd"), folder);
        } catch (IOException endedOrForbidden) {
            return false;
        }
    }

    @Test
    void aKilledWatchdogIsReplacedByOneThatSurvivesSignalsToItAndTheJvmsGroup() throws Exception {
        startJvm(SupervisorFixture.PORTABLE_WITHOUT_PROC, 3600, "", PROCESS_TREE);
        List<Long> pids = awaitPids(folder, 4);

        watchdogsOf(jvm.toHandle()).get(0).destroyForcibly();
        eventually(() -> Files.readString(folder.resolve("out")).contains("started another"));
        long replacement = watchdogsOf(jvm.toHandle()).get(0).pid();
        signal("TERM", replacement);
        assertThat(pids).allMatch(SupervisorFixture::isAlive);
        signal("TERM", -jvm.pid());

        awaitDead(pids);
    }

    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "PORTABLE"})
    void aTaskInheritsTheUsersVariablesAndNothingElse(SupervisorFixture fixture) throws Exception {
        String prelude = """
                trap '' HUP INT PIPE USR1
                exec 7</dev/null
                export LC_ALL=C LOCKSTEP_USER_LC_ALL=POSIX INHERITED=$'caf\\xc3\\xa9 \\xff'""";

        startJvm(fixture, 3600, prelude, """
                echo "$INHERITED|$LC_ALL|${LOCKSTEP_USER_LC_ALL-unset}"
                ls /proc/$$/fd
                read -r pid _ _ _ group session _ < /proc/$$/stat
                echo "leads $((pid == group && pid == session))"
                grep -E '^Sig(Blk|Ign)' /proc/self/status | while read -r set mask; do echo $set $((0x$mask & 0x7fffffff)); done
                """);

        assertThat(outputAtExit())
                .isEqualTo(
                        "caf\u00c3\u00a9 \u00ff|POSIX|unset\n0\n1\n2\nleads 1\nSigBlk: 0\nSigIgn: 0\nexit 0, expired false\n");
    }

    @Test
    void aCommandOnTheTerminalSharesTheJvmsInputOutputAndGroup() throws Exception {
        startJvm(SupervisorFixture.TERMINAL, 3600, "exec <<< typed", """
                read -r line; read -r _ _ _ _ group _ < /proc/$$/stat
                echo "$line in $group" >&2; exit 7""");

        assertThat(outputAtExit()).isEqualTo("typed in " + jvm.pid() + "\nexit 7, expired false\n");
    }
}
