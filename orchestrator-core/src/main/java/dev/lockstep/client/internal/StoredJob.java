package dev.lockstep.client.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A job's record and definition as they were read, with the runs of its phases that are still stored.
 *
 * @param runs oldest first, the open one included
 * @param members the workers inside the open phase's barrier
 */
record StoredJob(JobRecord record, JobSpec spec, List<PhaseRun> runs, List<Member> members) {
    static StoredJob of(JobRecord record, JobSpec spec, List<PhaseRun> ended, List<Member> members) {
        PhaseRun open = record.current();
        List<PhaseRun> runs = new ArrayList<>(ended);
        if (open != null) {
            // The job may have moved on since its record was read.
            runs.removeIf(run -> run.runId().equals(open.runId())
                    || run.id().opening() > open.id().opening());
            runs.add(open);
        }
        return new StoredJob(record, spec, runs, members);
    }

    List<Member> membersIn(PhaseRun run) {
        return run.stage().ended() ? List.of() : members;
    }

    /** The latest run of each phase that has one. */
    Map<String, PhaseRun> latestRuns() {
        return runs.stream().collect(Collectors.toMap(PhaseRun::phase, run -> run, (earlier, later) -> later));
    }

    /** A phase's warnings, summed over its rounds, so that a later round does not hide those of an earlier one. */
    List<PhaseStatus.Warning> warningsOf(String phase) {
        Map<String, PhaseStatus.Warning> byText = new LinkedHashMap<>();
        for (PhaseRun run : runs) {
            for (TaskCounts.Warning warning :
                    run.phase().equals(phase) ? run.counts().warnings() : List.<TaskCounts.Warning>of()) {
                byText.merge(
                        warning.text(),
                        new PhaseStatus.Warning(
                                warning.text(),
                                warning.attempts(),
                                warning.attempts() == 0 ? null : warning.firstTask(),
                                run.round()),
                        (first, later) -> new PhaseStatus.Warning(
                                first.text(), first.attempts() + later.attempts(), first.firstTask(), first.round()));
            }
        }
        return List.copyOf(byText.values());
    }

    /**
     * Whether the job has passed this position, so that a phase there without a run is skipped unless it is retried.
     */
    boolean isPast(int position) {
        return record.state().finished() || position < record.cursor().position();
    }

    int positionOf(String phase) {
        int position = spec.positionOf(phase);
        if (position < 0) {
            String names = spec.phases().stream().map(PhaseSpec::name).collect(Collectors.joining(", "));
            throw new RefusedException("job %s has no phase '%s'; it has %s"
                    .formatted(record.id(), Text.printable(phase), Text.abbreviate(names, 200)));
        }
        return position;
    }

    /** The runs in one round of a loop, by phase. */
    Map<String, PhaseRun> runsInRound(@Nullable String phase, int round) {
        List<PhaseRun> kept = runs.stream()
                .filter(run -> phase == null
                        ? spec.loopAt(spec.positionOf(run.phase())).isPresent()
                        : run.phase().equals(phase))
                .toList();
        Map<String, PhaseRun> found = new HashMap<>();
        kept.stream().filter(run -> run.round() == round).forEach(run -> found.put(run.phase(), run));
        if (found.isEmpty()) {
            List<String> rounds = kept.stream()
                    .map(run -> Integer.toString(run.round()))
                    .distinct()
                    .toList();
            throw new RefusedException("job %s has no round %d%s; the rounds that are kept: %s"
                    .formatted(
                            record.id(),
                            round,
                            phase == null ? "" : " of phase " + phase,
                            rounds.isEmpty() ? "none" : String.join(", ", rounds)));
        }
        return found;
    }

    /** The run whose output to show: by default the latest completion of the last phase without a {@code when}. */
    PhaseRun outputRun(@Nullable String phase, @Nullable Integer round) {
        String name = phase != null
                ? phase
                : Lists.reverse(spec.phases()).stream()
                        .filter(candidate -> candidate.when() == PhaseSpec.When.SUCCESS)
                        .findFirst()
                        .orElse(spec.phases().get(spec.phases().size() - 1))
                        .name();
        int position = positionOf(name);
        if (round != null) {
            return requireNonNull(runsInRound(name, round).get(name));
        }
        return runs.stream()
                .filter(run -> run.phase().equals(name))
                .reduce((earlier, later) -> later.stage().ended() ? later : earlier)
                .orElseThrow(() -> new RefusedException("phase %s of job %s has no output: it %s"
                        .formatted(name, record.id(), isPast(position) ? "did not run" : "has not started yet")));
    }
}
