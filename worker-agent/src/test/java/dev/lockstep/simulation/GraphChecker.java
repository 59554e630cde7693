package dev.lockstep.simulation;

import static dev.lockstep.simulation.BrokenPromise.require;

import dev.lockstep.job.definition.Condition;
import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.store.Results;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Holds a job that is a graph to promise 2. It reads the keys of the job's file itself, so that it shares no mistake with
 * the scheduler's model of the graph.
 */
final class GraphChecker {
    private final long job;
    private final JobSpec spec;
    private final StoredRuns runs;
    private final Results results;

    GraphChecker(long job, JobSpec spec, StoredRuns runs, Results results) {
        this.job = job;
        this.spec = spec;
        this.runs = runs;
        this.results = results;
    }

    /** {@code running} are the phases of the job that have a live process. */
    void onStarted(PhaseContext phase, int index, Set<String> running) {
        PhaseSpec own = spec.phase(phase.phase());
        for (String need : needsOf(own)) {
            require(!running.contains(need), 2, () -> phase.id() + " starts while " + need + " runs");
            require(
                    runs.latest(job, need)
                            .filter(run -> hasEndedFor(run, phase))
                            .isPresent(),
                    2,
                    () -> phase.id() + " starts before " + need + " has ended");
        }
        own.followed()
                .ifPresent(followed -> require(
                        successes(runs.latest(job, followed).orElseThrow()).contains(index),
                        2,
                        () -> "task " + index + " of " + phase.id()
                                + " starts before its partner's success is stored"));
    }

    private boolean hasEndedFor(PhaseRun need, PhaseContext phase) {
        return need.stage().ended()
                && (!loopOf(need.phase()).equals(loopOf(phase.phase())) || need.round() == phase.round());
    }

    void onEnded(PhaseRun run) {
        PhaseRun followed =
                Optional.ofNullable(run.context().followed()).flatMap(runs::get).orElse(null);
        if (followed == null) {
            return;
        }
        require(followed.stage().ended(), 2, () -> run.id() + " ends before the phase that it follows");
        int settled = run.counts().succeeded() + run.counts().failed();
        require(
                (run.stage() != Stage.SUCCEEDED && run.stage() != Stage.SKIPPED)
                        || settled == followed.counts().succeeded(),
                2,
                () -> run.id() + " ran " + settled + " tasks after "
                        + followed.counts().succeeded() + " partners");
    }

    /** Once a job has ended by itself, each phase has run if and only if its keys say so. */
    void onFinished(JobRecord record) {
        boolean failed = false;
        for (PhaseSpec phase : spec.phases()) {
            PhaseRun run = runs.latest(job, phase.name())
                    .orElseThrow(() -> new BrokenPromise(7, phase.name() + " was left out"));
            boolean passedOver = run.stage() == Stage.SKIPPED && run.total() == 0;
            failed |= run.stage() == Stage.FAILED;
            if (spec.loops().stream().noneMatch(Loop::failsAtLimit)) {
                require(
                        passedOver != isToRun(phase),
                        2,
                        () -> phase.name() + " of job " + job + " is wrongly " + run.stage());
            }
            // A retry must leave no result that is older than what it was made from.
            for (String need : run.stage() == Stage.SKIPPED ? Set.<String>of() : needsOf(phase)) {
                PhaseRun needed = runs.latest(job, need).orElseThrow();
                // A sequence stores nothing for these, so a retry that makes it a graph stores them late.
                boolean unusedFallback =
                        needed.stage() == Stage.SKIPPED && spec.phase(need).when() == PhaseSpec.When.FAILURE;
                require(
                        unusedFallback || needed.id().opening() < run.runId().firstOpening(),
                        2,
                        () -> phase.name() + " of job " + job + " is older than " + need);
            }
        }
        require(!failed || record.state() == StoredJobState.FAILED, 2, () -> "job " + job + " hides a failure");
    }

    private boolean isToRun(PhaseSpec phase) {
        boolean afterFailure = needsOf(phase).stream()
                .anyMatch(need -> runs.latest(job, need).orElseThrow().stage() == Stage.FAILED);
        boolean followsNothing = phase.followed()
                .flatMap(followed -> runs.latest(job, followed))
                .filter(run -> run.stage() == Stage.SKIPPED && run.total() == 0)
                .isPresent();
        return (phase.when() == PhaseSpec.When.ALWAYS || afterFailure == (phase.when() == PhaseSpec.When.FAILURE))
                && !followsNothing
                && (phase.condition() == null || holds(phase.condition()));
    }

    private boolean holds(Condition condition) {
        PhaseRun source = runs.latest(job, condition.phase()).orElseThrow();
        return successes(source).stream()
                .flatMap(index -> JobGenerator.output(source.context(), index).lines())
                .anyMatch(line -> condition.line() == null ? !line.isBlank() : line.equals(condition.line()));
    }

    private Set<Integer> successes(PhaseRun run) {
        return results.latest(run.runId(), 0)
                .filter(result -> run.stateOf(result) == StoredTaskState.SUCCEEDED)
                .map(result -> result.outcome().index())
                .collect(Collectors.toSet());
    }

    /** Every phase that must have ended before this one starts. */
    private Set<String> needsOf(PhaseSpec phase) {
        Set<String> all = new TreeSet<>();
        phase.followed().ifPresent(followed -> all.addAll(needsOf(spec.phase(followed))));
        directNeedsOf(phase).forEach(need -> addWithWhatEndsBefore(need, all));
        return all;
    }

    private void addWithWhatEndsBefore(PhaseSpec phase, Set<String> all) {
        all.add(phase.name());
        all.addAll(needsOf(phase));
        phase.followed().ifPresent(followed -> addWithWhatEndsBefore(spec.phase(followed), all));
    }

    private List<PhaseSpec> directNeedsOf(PhaseSpec phase) {
        Loop loop = loopOf(phase.name()).orElse(null);
        int position = spec.positionOf(phase.name());
        int first = loop == null ? 0 : loop.first();
        List<PhaseSpec> needs = new ArrayList<>();
        spec.phases().subList(first, position).stream()
                .filter(earlier -> (phase.needs() == null && phase.followed().isEmpty())
                        || isNamed(earlier, namesIn(phase), loop == null))
                .forEach(needs::add);
        if (loop != null) {
            List<String> named = new ArrayList<>(
                    loop.needs() == null ? List.of() : loop.needs().names());
            spec.phases().subList(first, loop.last() + 1).forEach(member -> named.addAll(namesIn(member)));
            spec.phases().subList(0, first).stream()
                    .filter(earlier -> loop.needs() == null || isNamed(earlier, named, true))
                    .forEach(needs::add);
        }
        return needs;
    }

    /** From outside a loop, its name or that of any of its phases stands for them all. */
    private boolean isNamed(PhaseSpec phase, List<String> names, boolean fromOutside) {
        Optional<Loop> loop = loopOf(phase.name()).filter(found -> fromOutside);
        return names.stream()
                .anyMatch(name -> name.equals(phase.name())
                        || loop.filter(found -> found.name().equals(name)
                                        || loopOf(name).equals(loop))
                                .isPresent());
    }

    private static List<String> namesIn(PhaseSpec phase) {
        List<String> names = new ArrayList<>(
                phase.needs() == null ? List.of() : phase.needs().names());
        Optional.ofNullable(phase.condition()).map(Condition::phase).ifPresent(names::add);
        Optional.ofNullable(phase.placement().sameWorkerAs())
                .filter(name -> phase.followed().isEmpty())
                .ifPresent(names::add);
        phase.followed()
                .filter(followed -> phase.when() == PhaseSpec.When.FAILURE)
                .ifPresent(names::add);
        if (phase.fanOut() instanceof FanOut.ItemsFrom from) {
            names.add(from.phase());
        }
        if (phase.fanOut() instanceof FanOut.FilesFrom from) {
            names.add(from.phase());
        }
        phase.inputs().stream()
                .filter(input -> !phase.followed().equals(Optional.of(input)))
                .forEach(names::add);
        return names;
    }

    private Optional<Loop> loopOf(String phase) {
        return spec.loopAt(spec.positionOf(phase));
    }
}
