package dev.lockstep.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class NativeLauncherTest extends LauncherContract {
    @Override
    SupervisorFixture rig() {
        return SupervisorFixture.NATIVE;
    }

    @Test
    void aLaunchTakesTheLockOverFromOneThatIsStillLoadingItsProgram() throws Exception {
        assumeTrue(Files.exists(Path.of("/proc/thread-self/children")), "this kernel does not list children");
        SpawnLock.Holder slow = SpawnLock.INSTANCE.acquire(new ProcessTag(ProcessTag.newSupervisorId(), 1), true);
        Process loading = new ProcessBuilder("sleep", "120").start();
        try {
            FutureTask<Exit> next = new FutureTask<>(() -> run(SupervisorFixture.command(folder, "true")));
            new Thread(next).start();

            assertThat(next.get(SupervisorFixture.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .isEqualTo(Exit.of(0));
        } finally {
            SpawnLock.INSTANCE.release(slow);
            loading.destroy();
        }
    }
}
