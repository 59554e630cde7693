package dev.lockstep.process.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.process.Supervisor;
import dev.lockstep.process.SupervisorFixture;
import dev.lockstep.process.tree.ProcessTag;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class SpawnLockTest {
    @Test
    void aLaunchTakesTheLockOverFromOneThatIsStillLoadingItsProgram(@TempDir Path folder) throws Exception {
        assumeTrue(Files.exists(Path.of("/proc/thread-self/children")), "this kernel does not list children");
        try (Supervisor supervisor = SupervisorFixture.NATIVE.open(folder)) {
            supervisor.extendLease(System.nanoTime() + TimeUnit.HOURS.toNanos(1));
            SpawnLock.Holder slow = SpawnLock.INSTANCE.acquire(new ProcessTag(ProcessTag.newSupervisorId(), 1), true);
            Process loading = new ProcessBuilder("sleep", "120").start();
            try {
                FutureTask<Exit> next = new FutureTask<>(() -> supervisor
                        .start(SupervisorFixture.command(folder, "true"))
                        .await(SupervisorFixture.TIMEOUT, OutputStream.nullOutputStream())
                        .orElseThrow());
                new Thread(next).start();

                assertThat(next.get(SupervisorFixture.TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                        .isEqualTo(Exit.of(0));
            } finally {
                SpawnLock.INSTANCE.release(slow);
                loading.destroy();
            }
        }
    }
}
