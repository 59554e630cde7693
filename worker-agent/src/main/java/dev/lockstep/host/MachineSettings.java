package dev.lockstep.host;

import dev.lockstep.value.Limits;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The options of an agent that affect how its tasks run.
 *
 * @param folder the agent's own folder
 * @param gpus the ids of its GPUs
 * @param logLimit how many bytes of an attempt's log are kept
 * @param local whether it belongs to {@code lockstep run}, and so is on the machine that has the job file
 * @param taskVariables variables for every task, so that {@code lockstep} commands in it find the cluster
 * @param launcher the {@code lockstep} script, whose folder is put first on tasks' PATH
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
        // Tasks are given paths in this folder, and have a different working directory.
        folder = folder.toAbsolutePath().normalize();
    }
}
