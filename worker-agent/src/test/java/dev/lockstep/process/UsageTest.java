package dev.lockstep.process;

import static dev.lockstep.process.SupervisorFixture.TIMEOUT;
import static dev.lockstep.process.SupervisorFixture.eventually;
import static dev.lockstep.process.SupervisorFixture.script;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.ResourceLimits;
import dev.lockstep.job.protocol.Usage;
import dev.lockstep.process.launch.Exit;
import dev.lockstep.value.Limits;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What is measured of real processes, and the limit on their memory where there is no cgroup. */
@EnabledOnOs(OS.LINUX)
class UsageTest {
    private static final OutputStream LOG = OutputStream.nullOutputStream();
    private static final long MIB = Limits.MIB;

    /** It holds 40 MiB, which nobody reads, until it is killed. */
    private static final String HOLD = "dd if=/dev/zero bs=40M count=1 | sleep 120";

    @TempDir
    Path folder;

    private Supervisor supervisor;

    private Child start(SupervisorFixture fixture, String script, long limitMib) throws Exception {
        supervisor = fixture.open(folder);
        supervisor.extendLease(System.nanoTime() + TimeUnit.HOURS.toNanos(1));
        return supervisor.start(
                script(folder, script),
                new ChildTerms(Duration.ZERO, Duration.ZERO, new ResourceLimits(limitMib * MIB, 0)));
    }

    @AfterEach
    void killAll() {
        supervisor.close();
    }

    private static void awaitUsage(Child child, Predicate<Usage> condition) {
        eventually(() -> child.await(Duration.ofMillis(50), LOG).isPresent()
                || (child.usage() != null && condition.test(child.usage())));
        assertThat(child.usage()).matches(condition);
    }

    @Test
    void theAgentsOwnMemoryIsNotASmallTasks() throws Exception {
        Child child = start(SupervisorFixture.NATIVE, "true", 10);

        assertThat(child.await(TIMEOUT, LOG)).contains(Exit.of(0));
        assertThat(child.usage().peakBytes()).isLessThan(10 * MIB);
    }

    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "PORTABLE_WITHOUT_PROC"})
    void processesThatAreEachUnderTheLimitAreKilledForTheirSum(SupervisorFixture fixture) throws Exception {
        Child child = start(fixture, "trap '' TERM; for n in 1 2 3; do " + HOLD + " & done; wait", 100);

        assertThat(child.await(TIMEOUT, LOG)).map(Exit::reason).contains("used more than its 100 MiB");
        assertThat(child.usage().peakBytes()).isBetween(100 * MIB, 160 * MIB);
    }

    @Test
    void anOrphanInAnotherSessionCountsToo() throws Exception {
        Child child = start(
                SupervisorFixture.NATIVE, "(setsid env -i sh -c 'while :; do :; done & " + HOLD + "' &); sleep 120", 0);

        awaitUsage(child, usage -> usage.peakBytes() >= 40 * MIB && usage.cpuMillis() >= 200);
        child.kill();

        assertThat(child.usage().cpuMillis()).isGreaterThanOrEqualTo(200);
        assertThat(child.usage().peakBytes()).isBetween(40 * MIB, 60 * MIB);
    }

    @Test
    void pagesThatForkedProcessesShareCountOnce() throws Exception {
        Child child = start(
                SupervisorFixture.NATIVE,
                "exec perl -e '$x = q(x); $x x= 40 << 20; for (1..4) { fork or last } 1 while ((times)[0]) < 0.11; sleep 120'",
                100);

        awaitUsage(child, usage -> usage.cpuMillis() >= 500);

        assertThat(child.usage().peakBytes()).isBetween(40 * MIB, 60 * MIB);
    }
}
