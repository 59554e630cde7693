package dev.lockstep.job.protocol;

import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.value.Since;
import dev.lockstep.value.Withers;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A registered worker.
 *
 * @param registration unique to this registration: letters, digits and dashes. A worker keeps it across ZooKeeper sessions only to keep tasks that have a grace.
 * @param host where other hosts reach it
 * @param logUrl the base URL of its logs and blobs, or null for a worker of a local run, whose files are read directly
 * @param trouble why it takes no work for now, such as a full disk
 * @param candidate whether it stands for coordinator, so that its absence from the election is a sign of its death
 * @param format the newest stored format that its agent knows
 * @param artifactStore its {@code --artifact-store}, if it has one
 * @param cgroups whether it enforces {@code limits} with cgroups, rather than by sampling
 */
@Withers
public record WorkerInfo(
        String name,
        String registration,
        String host,
        @Nullable String logUrl,
        Map<String, String> labels,
        Resources resources,
        @Nullable String trouble,
        boolean candidate,
        @Since(2) int format,
        @Since(2) @Nullable String artifactStore,
        @Since(2) boolean cgroups)
        implements WorkerInfoBuilder.With {

    public WorkerInfo {
        format = Math.max(format, Feature.FIRST_FORMAT);
    }

    /** A worker that runs this program, and has no trouble. */
    public static WorkerInfo of(
            String name,
            String registration,
            String host,
            @Nullable String logUrl,
            Map<String, String> labels,
            Resources resources,
            boolean candidate) {
        return new WorkerInfo(
                name,
                registration,
                host,
                logUrl,
                labels,
                resources,
                null,
                candidate,
                Feature.NEWEST_FORMAT,
                null,
                false);
    }
}
