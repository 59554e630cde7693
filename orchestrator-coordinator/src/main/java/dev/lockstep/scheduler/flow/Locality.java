package dev.lockstep.scheduler.flow;

import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.job.state.ArtifactTotals;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.value.Limits;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** Which worker has the files that a task reads. A task goes there if there is room, and otherwise anywhere. */
final class Locality {
    /** Less than this is fetched in about the time that a task takes to start, and is not worth a larger backlog. */
    private static final long LEAST_BYTES = 256 * Limits.KIB;

    private Locality() {}

    /** For a follower's task. */
    static @Nullable String ofPartner(TaskResult partner) {
        FileSet files = partner.outcome().artifacts();
        return files != null && files.bytes() >= LEAST_BYTES ? partner.worker() : null;
    }

    /** Whether a task of {@code each_file_from} prefers the worker that made its file. */
    static boolean mattersForEachFileOf(PhaseRun source) {
        ArtifactTotals made = source.counts().artifactsOrNone();
        return made.files() > 0 && made.bytes() / made.files() >= LEAST_BYTES;
    }

    /** For tasks that read all artifacts of their inputs: the worker of the task that made most. */
    static @Nullable String ofInputs(OpenPhase phase) {
        if (phase.rules().itemsAreArtifacts()) {
            return null;
        }
        return phase.run().context().sources().values().stream()
                .flatMap(source -> phase.job().ended().get(source).stream())
                .map(source -> source.counts().artifactsOrNone())
                .filter(made -> made.largestBytes() >= LEAST_BYTES)
                .max(Comparator.comparingLong(ArtifactTotals::largestBytes))
                .map(ArtifactTotals::largestOn)
                .orElse(null);
    }
}
