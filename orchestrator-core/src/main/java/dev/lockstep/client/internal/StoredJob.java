package dev.lockstep.client.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import dev.lockstep.client.PhaseState;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.FollowedRuns;
import dev.lockstep.job.state.GraphRecord;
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
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A job's record and definition as they were read, with the runs of its phases that are still stored. */
final class StoredJob {
    private final JobRecord record;
    private final JobSpec spec;
    private final boolean graph;
    private final List<PhaseRun> runs;
    private final ListMultimap<String, PhaseRun> runsByPhase;
    private final Map<RunId, PhaseRun> runsById;
    private final Map<String, OptionalInt> knownTasks = new HashMap<>();
    private final Map<PhaseId, List<Member>> members;

    /**
     * Reads the members of the open phases.
     *
     * @param stored the runs that are in nodes of their own, oldest first
     * @param readMembers gives the workers inside the barriers of the open phases
     */
    StoredJob(
            JobRecord record,
            JobSpec spec,
            List<PhaseRun> stored,
            Function<Set<PhaseId>, Map<PhaseId, List<Member>>> readMembers) {
        this.record = record;
        this.spec = spec;
        this.graph = record.graph() != null || spec.isGraph();
        this.runs = record.graph() == null ? ofSequence(record, stored) : ofGraph(record.graph(), stored);
        this.runsByPhase = Multimaps.index(runs, PhaseRun::phase);
        this.runsById = Maps.uniqueIndex(runs, PhaseRun::runId);
        this.members = readMembers.apply(
                runs.stream().filter(this::isOpen).map(PhaseRun::id).collect(Collectors.toSet()));
        spec.phases()
                .forEach(phase -> knownTasks.put(
                        phase.name(), phase.followed().map(this::tasksToFollow).orElseGet(phase::knownTasks)));
    }

    private static List<PhaseRun> ofSequence(JobRecord record, List<PhaseRun> ended) {
        PhaseRun open = record.current();
        List<PhaseRun> runs = new ArrayList<>(ended);
        if (open != null) {
            // The job may have moved on since its record was read.
            runs.removeIf(run -> run.runId().equals(open.runId())
                    || run.id().opening() > open.id().opening());
            runs.add(open);
        }
        return runs;
    }

    private List<PhaseRun> ofGraph(GraphRecord state, List<PhaseRun> stored) {
        return stored.stream()
                .filter(run -> !state.toDrop().contains(run.runId().firstOpening()))
                .map(run ->
                        awaitsReopening(run) ? reopened(run) : record.state().finished() ? ended(run) : run)
                .toList();
    }

    private static PhaseRun reopened(PhaseRun run) {
        return run.withStage(PhaseRun.Stage.AT_GATE)
                .withHalt(null)
                .withCounts(run.counts().successesOnly())
                .withBacklog(run.backlog().restartAt(run.backlog().topAttempt() + 1));
    }

    /** A job that was set aside may have finished without ending its runs. */
    private PhaseRun ended(PhaseRun run) {
        return run.stage().ended()
                ? run
                : run.endedAs(PhaseRun.Stage.FAILED, record.status().endedAt());
    }

    private OptionalInt tasksToFollow(String followed) {
        return latestRun(followed)
                .filter(run -> run.total() > 0)
                .map(run -> OptionalInt.of(run.total()))
                .orElseGet(() -> knownTasks.getOrDefault(followed, OptionalInt.empty()));
    }

    JobRecord record() {
        return record;
    }

    JobSpec spec() {
        return spec;
    }

    boolean isGraph() {
        return graph;
    }

    /**
     * Oldest first, the open ones included. Those that a retry has discarded are left out, and one that it will reopen is
     * as it will be then.
     */
    List<PhaseRun> runs() {
        return runs;
    }

    Optional<PhaseRun> run(@Nullable RunId id) {
        return Optional.ofNullable(id).map(runsById::get);
    }

    Optional<PhaseRun> latestRun(String phase) {
        return Optional.ofNullable(Iterables.getLast(runsByPhase.get(phase), null));
    }

    /** The latest run of each phase that has one. */
    Map<String, PhaseRun> latestRuns() {
        return runs.stream().collect(Collectors.toMap(PhaseRun::phase, run -> run, (earlier, later) -> later));
    }

    FollowedRuns followedBy(PhaseRun follower) {
        return FollowedRuns.of(follower, runsById);
    }

    /** The number of tasks of a phase that has not opened, if that is known. */
    OptionalInt knownTasks(PhaseSpec phase) {
        return requireNonNull(knownTasks.get(phase.name()));
    }

    /** Whether a retry will run more of its tasks, once the phase's needs are met. */
    boolean awaitsReopening(PhaseRun run) {
        return record.graph() != null
                && !record.state().finished()
                && record.graph().toReopen().contains(run.runId().firstOpening());
    }

    boolean isOpen(PhaseRun run) {
        return !run.stage().ended() && !awaitsReopening(run);
    }

    PhaseState stateOf(PhaseRun run) {
        return awaitsReopening(run) ? PhaseState.PENDING : Views.stateOf(run);
    }

    /** Whether the run only notes that a graph skipped its phase. */
    static boolean neverOpened(PhaseRun run) {
        return run.stage() == PhaseRun.Stage.SKIPPED && run.total() == 0;
    }

    /** Whether its phase was skipped for its {@code if} or {@code when}, and not for a failure or a cancel. */
    static boolean wasNotNeeded(PhaseRun run) {
        return neverOpened(run) && !run.context().followsAbort();
    }

    /** The workers inside the run's barrier. */
    List<Member> membersIn(PhaseRun run) {
        return members.getOrDefault(run.id(), List.of());
    }

    /** A phase's warnings, summed over its rounds, so that a later round does not hide those of an earlier one. */
    List<PhaseStatus.Warning> warningsOf(String phase) {
        Map<String, PhaseStatus.Warning> byText = new LinkedHashMap<>();
        for (PhaseRun run : runsByPhase.get(phase)) {
            for (TaskCounts.Warning warning : run.counts().warnings()) {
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

    /** Whether the phase at this position, if it has not opened, is skipped unless the job is retried. */
    boolean isPast(int position) {
        return record.state().finished()
                || (graph
                        ? latestRun(spec.phases().get(position).name()).isPresent()
                        : position < record.cursor().position());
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

    /**
     * The run whose output to show: by default the latest completion of the last phase without a {@code when}. A phase
     * that its {@code if} skipped has an empty output, as it has for the phases that read it.
     */
    PhaseRun outputRun(@Nullable String phase, @Nullable Integer round) {
        String name = phase != null
                ? phase
                : Lists.reverse(spec.phases()).stream()
                        .filter(candidate -> candidate.when() == PhaseSpec.When.SUCCESS)
                        .findFirst()
                        .orElse(spec.phases().get(spec.phases().size() - 1))
                        .name();
        return runToRead(name, round, "output");
    }

    /** The run whose artifacts to show: by default that of the last phase that keeps some, and was neither skipped nor has ended without any. */
    PhaseRun artifactRun(@Nullable String phase, @Nullable Integer round) {
        List<String> keeping = spec.phases().stream()
                .filter(PhaseSpec::artifacts)
                .map(PhaseSpec::name)
                .toList();
        if (keeping.isEmpty()) {
            throw new RefusedException("job " + record.id() + " has no phase with 'artifacts: true'");
        }
        if (phase != null && !spec.phases().get(positionOf(phase)).artifacts()) {
            throw new RefusedException("phase " + phase + " of job " + record.id()
                    + " keeps no artifacts; those that do: " + Text.some(keeping));
        }
        String last = Lists.reverse(keeping).stream()
                .filter(name -> latestRun(name)
                        .map(run -> !wasNotNeeded(run) && !keptNothing(run))
                        .orElse(spec.phase(name).when() == PhaseSpec.When.SUCCESS))
                .findFirst()
                .orElse(keeping.get(keeping.size() - 1));
        return runToRead(phase == null ? last : phase, round, "artifacts");
    }

    private static boolean keptNothing(PhaseRun run) {
        return run.stage() == PhaseRun.Stage.SUCCEEDED && run.counts().artifacts() == null;
    }

    private PhaseRun runToRead(String name, @Nullable Integer round, String wanted) {
        int position = positionOf(name);
        if (round != null) {
            return requireNonNull(runsInRound(name, round).get(name));
        }
        boolean runsOnSuccess = spec.phases().get(position).when() == PhaseSpec.When.SUCCESS;
        return runsByPhase.get(name).stream()
                .filter(run -> !neverOpened(run) || (runsOnSuccess && wasNotNeeded(run)))
                .reduce((earlier, later) -> later.stage().ended() ? later : earlier)
                .orElseThrow(() -> new RefusedException("phase %s of job %s has no %s: it %s"
                        .formatted(
                                name, record.id(), wanted, isPast(position) ? "did not run" : "has not started yet")));
    }
}
