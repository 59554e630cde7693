package dev.lockstep.cli.logs;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.logs.LogChunk;
import dev.lockstep.value.Text;
import java.util.HashSet;
import java.util.Set;

/** Names the attempt that printed a line, as in {@code count[3] round 1 attempt 2 w1}. */
final class LogPrefixes {
    private final Set<String> loopPhases = new HashSet<>();

    LogPrefixes(JobSpec job) {
        job.loops()
                .forEach(loop -> job.phases()
                        .subList(loop.first(), loop.last() + 1)
                        .forEach(phase -> loopPhases.add(phase.name())));
    }

    boolean hasRounds(String phase) {
        return loopPhases.contains(phase);
    }

    String nameOf(LogChunk.Origin origin) {
        return origin.phase() + "[" + origin.index() + "]"
                + (hasRounds(origin.phase()) ? " round " + origin.round() : "")
                + (origin.attempt() > 1 ? " attempt " + origin.attempt() : "")
                + " " + Text.printable(origin.worker());
    }
}
