package dev.lockstep.process;

import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class PortableLauncherTest extends LauncherContract {
    @Override
    SupervisorFixture fixture() {
        return SupervisorFixture.PORTABLE;
    }
}
