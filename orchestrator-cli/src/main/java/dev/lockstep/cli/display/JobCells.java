package dev.lockstep.cli.display;

import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.lockstep.cli.common.Hints;
import dev.lockstep.client.internal.JobSummary;
import dev.lockstep.client.internal.JobSummary.PhaseSummary;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cells of a row in the list of jobs that say where the job stands. Null is an empty cell. */
public final class JobCells {
    private static final int MAX_WAITS = 3;

    private JobCells() {}

    /** "count (2/3)", or for a graph's open phases "index, trim (1/4 ended)". */
    public static @Nullable String phases(JobSummary job) {
        List<PhaseSummary> open = openPhases(job);
        if (job.graph() == null || open.isEmpty()) {
            return job.phase() == null ? null : job.phase() + " (" + (job.position() + 1) + "/" + job.phases() + ")";
        }
        return Text.some(Lists.transform(open, PhaseSummary::name)) + " ("
                + StatusText.outOf(job.graph().ended(), job.phases()) + " ended)";
    }

    /** How many tasks of those phases have succeeded, and how many of the whole job have failed. */
    public static @Nullable String tasks(JobSummary job) {
        List<PhaseSummary> open = openPhases(job);
        long succeeded = open.isEmpty()
                ? job.succeeded()
                : open.stream().mapToLong(PhaseSummary::succeeded).sum();
        long total = open.isEmpty()
                ? job.total()
                : open.stream().mapToLong(PhaseSummary::total).sum();
        String text = StatusText.join(
                ", ",
                total == 0 ? null : StatusText.outOf(succeeded, total),
                job.failedTasks() == 0 ? null : job.failedTasks() + " failed");
        return Strings.emptyToNull(text);
    }

    /** Why the whole job waits, or else why the first of its phases do. */
    public static @Nullable String waitingFor(JobSummary job, Hints hints) {
        if (job.waitingFor() != null) {
            return hints.waitingFor(job.waitingFor());
        }
        if (job.graph() == null) {
            return job.problem();
        }
        List<String> waits = Stream.concat(job.graph().open().stream(), job.graph().waiting().stream())
                .filter(phase -> phase.waitingFor() != null)
                .map(phase -> phase.name() + ": " + phase.waitingFor())
                .toList();
        return waits.isEmpty()
                ? null
                : String.join("; ", Iterables.limit(waits, MAX_WAITS)) + (waits.size() > MAX_WAITS ? "; …" : "");
    }

    private static List<PhaseSummary> openPhases(JobSummary job) {
        return job.graph() == null ? List.of() : job.graph().open();
    }
}
