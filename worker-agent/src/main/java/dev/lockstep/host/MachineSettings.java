package dev.lockstep.host;

import dev.lockstep.value.Limits;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an agent's tasks get from its options.
 *
 * @param folder the agent's own folder
 * @param gpus the ids of its GPUs
 * @param logLimit how many bytes of an attempt's log are kept
 * @param local whether it works for {@code run}, on the machine that has the job file
 * @param taskVariables what every task gets, so that {@code lockstep} finds the cluster
 * @param launcher the {@code lockstep} script, whose folder goes first on tasks' PATH
 */
public record MachineSettings(
        String worker,
        Path folder,
        List<String> gpus,
        @Nullable Path secretsFolder,
        long logLimit,
        boolean local,
        Map<String, String> taskVariables,
        @Nullable Path launcher) {

    public static final long DEFAULT_LOG_LIMIT = 100L * Limits.MIB;

    public MachineSettings {
        // Tasks start elsewhere, and are told of paths in here.
        folder = folder.toAbsolutePath().normalize();
    }
}
