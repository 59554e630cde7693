package dev.lockstep.workspace;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Task;
import dev.lockstep.job.definition.TaskTemplate;
import dev.lockstep.logs.JobLog;
import dev.lockstep.value.Items;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/**
 * Everything that a phase's tasks need on this worker.
 *
 * @param job the job without its other phases, which may be large
 * @param home where the job's {@code files} are, and where tasks start unless they have a {@code workdir}
 * @param artifactSources the phases that it reads or follows, and that keep artifacts
 * @param warnings added to the log and the outcome of each of the phase's attempts
 */
public record ReadyPhase(
        JobSpec job,
        TaskTemplate tasks,
        Items items,
        Path home,
        PhaseFiles files,
        JobFolder folder,
        Set<String> artifactSources,
        List<String> warnings) {
    public JobLog log() {
        return folder.log();
    }

    public PhaseSpec spec() {
        return tasks.phase();
    }

    public Task task(int index) {
        return tasks.task(index, items);
    }

    /** Whether {@link #delete} has anything to do. */
    public boolean hasFiles() {
        return items.size() > 0 || !files.isEmpty();
    }

    public void delete() {
        items.discard();
        files.delete();
    }
}
