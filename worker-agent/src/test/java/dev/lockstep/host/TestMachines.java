package dev.lockstep.host;

import dev.lockstep.artifacts.AgentStores;
import dev.lockstep.artifacts.StorageSettings;
import dev.lockstep.connection.AgentClient;
import dev.lockstep.job.definition.Resources;
import java.util.Optional;

public final class TestMachines {
    private TestMachines() {}

    /** A machine whose tasks reach no other agent. */
    public static Machine of(MachineSettings settings) {
        return new Machine(
                settings,
                Resources.ONE_SLOT,
                new AgentStores(
                        settings.worker(),
                        settings.folder(),
                        StorageSettings.DEFAULT,
                        new AgentClient(null, Optional::empty)));
    }
}
