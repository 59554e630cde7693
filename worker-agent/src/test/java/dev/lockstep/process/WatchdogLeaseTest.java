package dev.lockstep.process;

import static dev.lockstep.process.SupervisorFixture.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.Resources;
import dev.lockstep.process.launch.Exit;
import dev.lockstep.process.launch.ProcessSpec;
import dev.lockstep.process.os.ProcNumber;
import dev.lockstep.process.tree.ProcessTag;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@EnabledOnOs(OS.LINUX)
class WatchdogLeaseTest {
    @TempDir
    Path folder;

    private static long inMillis(long millis) {
        return System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
    }

    @Test
    void nothingStartsBeforeTheLeaseBeginsOrAfterItExpires() throws Exception {
        ProcessSpec spec = SupervisorFixture.command(folder, "true");
        try (Supervisor supervisor = SupervisorFixture.PORTABLE.open(folder)) {
            assertThatThrownBy(() -> supervisor.start(spec)).isInstanceOf(LeaseExpiredException.class);
            assertThat(supervisor.extendLease(inMillis(20))).isTrue();

            eventually(supervisor::isLeaseExpired);

            assertThat(supervisor.extendLease(inMillis(3_600_000))).isFalse();
            assertThatThrownBy(() -> supervisor.start(spec)).isInstanceOf(LeaseExpiredException.class);
        }
    }

    @Test
    void aRenewalExtendsTheDeadlineAndNeverShortensIt() throws Exception {
        try (Supervisor supervisor = SupervisorFixture.PORTABLE.open(folder)) {
            supervisor.extendLease(inMillis(500));
            supervisor.extendLease(inMillis(3_600_000));
            supervisor.extendLease(inMillis(-1));

            Child child = supervisor.start(SupervisorFixture.command(folder, "sleep", "0.7"));

            assertThat(child.await(SupervisorFixture.TIMEOUT, OutputStream.nullOutputStream()))
                    .contains(Exit.of(0));
        }
    }

    @Test
    void theWatchdogFiresOnARenewalThatReachedItLate() throws Exception {
        Watchdog watchdog = new Watchdog(new Watchdog.Subject(ProcessTag.newSupervisorId(), true, ""));
        try {
            watchdog.setDeadline(inMillis(3_600_000));
            assertThat(watchdog.hasFired()).isFalse();

            watchdog.setDeadline(inMillis(-1));

            eventually(watchdog::hasFired);
        } finally {
            watchdog.stop();
        }
    }

    /** When the wall clock jumps ahead, bash 5.2 times a read out after the next character. */
    @Test
    void aReadThatTimesOutEarlyNeitherEndsTheLeaseNorLosesACommand() throws Exception {
        String jumpingClock = """
            read() {
              if [[ $deadline && $2 == -t ]] && ((jumps++ < 2)); then builtin read -n 1 "$@"; return 142; fi
              builtin read "$@"
            }
            kill() { echo "kill $*"; }
            """;
        String script = Resources.toString(Watchdog.class.getResource("watchdog.sh"), UTF_8);
        String id = Integer.toString(ProcessTag.newSupervisorId());
        long inAnHour = ProcNumber.open("/proc/uptime").read() + 360_000;
        Process watchdog =
                new ProcessBuilder("bash", "-c", jumpingClock + script, "watchdog", id, "proc", "uptime", "0").start();
        try {
            watchdog.outputWriter()
                    .append("until " + inAnHour + "\nresume 123\n")
                    .flush();

            assertThat(watchdog.inputReader().lines().limit(2)).containsExactly("ready", "kill -CONT 123");
        } finally {
            watchdog.destroyForcibly();
        }
    }

    private Child sleeper(Supervisor supervisor, String name, Duration grace) throws Exception {
        Path own = Files.createDirectory(folder.resolve(name));
        Child child = supervisor.start(
                SupervisorFixture.script(own, "sh -c 'echo $$ >> pids; exec sleep 120' & echo $$ >> pids; wait"));
        if (!grace.isZero()) {
            child.setGrace(grace);
        }
        return child;
    }

    /** Nothing here waits for the children before the end, so it is the watchdog that kills, as for a frozen JVM. */
    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "PORTABLE_WITHOUT_PROC"})
    void theWatchdogSparesEachLaunchForItsOwnGraceAndSoDoesItsReplacement(SupervisorFixture fixture) throws Exception {
        try (Supervisor supervisor = fixture.open(folder)) {
            supervisor.extendLease(inMillis(3_600_000));
            sleeper(supervisor, "none", Duration.ZERO);
            Child brief = sleeper(supervisor, "brief", Duration.ofMillis(300));
            Child kept = sleeper(supervisor, "kept", Duration.ofHours(1));
            List<Long> keptPids = SupervisorFixture.awaitPids(folder.resolve("kept"), 2);
            List<Long> briefPids = SupervisorFixture.awaitPids(folder.resolve("brief"), 2);
            List<Long> otherPids = SupervisorFixture.awaitPids(folder.resolve("none"), 2);

            supervisor.renewLease(inMillis(-1));
            SupervisorFixture.awaitDead(otherPids);
            SupervisorFixture.awaitDead(briefPids);
            assertThat(keptPids).allMatch(SupervisorFixture::isAlive);

            supervisor.renewLease(inMillis(3_600_000));
            kept.stop(Duration.ZERO);
            OutputStream log = OutputStream.nullOutputStream();
            assertThat(brief.await(SupervisorFixture.TIMEOUT, log))
                    .map(Exit::lost)
                    .contains(true);
            assertThat(kept.await(SupervisorFixture.TIMEOUT, log))
                    .map(Exit::lost)
                    .contains(false);
        }
    }
}
