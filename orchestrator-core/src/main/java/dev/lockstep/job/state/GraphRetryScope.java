package dev.lockstep.job.state;

import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseGraph;
import dev.lockstep.job.definition.PhaseGraph.Entry;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.value.IndexSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a user's retry does to each run of a job that is a graph. A run with tasks that did not succeed is reopened, and
 * so are those that follow it, task by task. A run that needed any of them is dropped, and its phase runs anew.
 */
public final class GraphRetryScope {
    private final RetryTerms terms;
    private final GraphRecord before;
    private final Map<String, List<PhaseRun>> runsByPhase;
    private final Set<RunId> stored;
    private final Map<RunId, Action> actions = new HashMap<>();

    private enum Action {
        KEEP,
        REOPEN,
        DROP
    }

    /**
     * What the retry does to an entry of the graph.
     *
     * @param action that for its run
     * @param runsAgain whether it, or anything that leads to it, has something to run
     */
    private record Effect(Action action, boolean runsAgain) {
        static final Effect NONE = new Effect(Action.KEEP, false);
    }

    public GraphRetryScope(RetryTerms terms) {
        this.terms = terms;
        this.before = Objects.requireNonNullElse(terms.job().graph(), GraphRecord.startingAt(0));
        this.runsByPhase = terms.runs().stream().collect(Collectors.groupingBy(PhaseRun::phase));
        this.stored = terms.runs().stream().map(PhaseRun::runId).collect(Collectors.toSet());
        visit(PhaseGraph.of(terms.spec()).entries(), 0);
        terms.runs().stream().filter(this::isObsolete).forEach(run -> actions.put(run.runId(), Action.DROP));
    }

    /** The job's graph from the start of the retry. */
    public GraphRecord graph(long now) {
        return GraphRecord.startingAt(now).withToDrop(openingsOf(Action.DROP)).withToReopen(openingsOf(Action.REOPEN));
    }

    private IndexSet openingsOf(Action wanted) {
        return IndexSet.of(terms.runs().stream()
                .filter(run -> actionOn(run) == wanted)
                .map(run -> run.runId().firstOpening())
                .toList());
    }

    private Action actionOn(PhaseRun run) {
        return actions.getOrDefault(run.runId(), Action.KEEP);
    }

    /** Visits the job's entries, or a loop's in its last round, and tells whether any has something to run. */
    private boolean visit(List<Entry> entries, int round) {
        List<Effect> effects = new ArrayList<>(entries.size());
        boolean any = false;
        for (Entry entry : entries) {
            boolean needsRunAgain = (entry.needsAll() && any)
                    || entry.needs().stream()
                            .anyMatch(place -> effects.get(place).runsAgain());
            Effect effect = entry.loop() == null
                    ? visitPhase(
                            entry,
                            round,
                            needsRunAgain,
                            entry.followed() < 0 ? Effect.NONE : effects.get(entry.followed()))
                    : visitLoop(entry, entry.loop(), needsRunAgain);
            effects.add(effect);
            any |= effect.runsAgain();
        }
        return any;
    }

    private Effect visitPhase(Entry entry, int round, boolean needsRunAgain, Effect followed) {
        PhaseRun run = runsByPhase.getOrDefault(entry.name(), List.of()).stream()
                .filter(each -> each.round() == round)
                .findFirst()
                .orElse(null);
        if (run == null) {
            // A job that was no graph stored nothing for a phase that waited for a failure in vain.
            boolean mayRun = terms.spec().phases().get(entry.position()).when() != PhaseSpec.When.FAILURE;
            return new Effect(Action.DROP, mayRun || needsRunAgain || followed.runsAgain());
        }
        Action action = needsRunAgain
                        || followed.action() == Action.DROP
                        || run.context().followsAbort()
                        || isObsolete(run)
                ? Action.DROP
                : ownAction(run, followed.action() == Action.REOPEN);
        actions.put(run.runId(), action);
        return new Effect(action, action != Action.KEEP || followed.runsAgain());
    }

    private Action ownAction(PhaseRun run, boolean followedIsReopened) {
        if (neverOpened(run)) {
            return hasSameConditions(run) ? Action.KEEP : Action.DROP;
        }
        if (!run.isIncomplete()
                && !followedIsReopened
                && !before.toReopen().contains(run.runId().firstOpening())) {
            return Action.KEEP;
        }
        return run.counts().succeeded() > 0 || (isUnchanged(run) && hasSameConditions(run))
                ? Action.REOPEN
                : Action.DROP;
    }

    private Effect visitLoop(Entry entry, Loop loop, boolean needsRunAgain) {
        List<PhaseRun> runs = entry.members().stream()
                .flatMap(member -> runsByPhase.getOrDefault(member.name(), List.of()).stream())
                .toList();
        if (needsRunAgain) {
            runs.forEach(run -> actions.put(run.runId(), Action.DROP));
            return new Effect(Action.DROP, true);
        }
        int round = runs.stream().mapToInt(PhaseRun::round).max().orElse(0);
        List<PhaseRun> last = runs.stream().filter(run -> run.round() == round).toList();
        // The outputs that a round read are dropped during the next, which an earlier retry may have discarded.
        boolean canRunAgain = last.stream()
                .allMatch(run -> stored.containsAll(run.context().sources().values()));
        boolean done = last.stream()
                .anyMatch(run -> run.phase().equals(loop.until())
                        && run.counts().output().done());
        boolean runsAgain = canRunAgain && visit(entry.members(), round);
        return new Effect(Action.KEEP, runsAgain || (!done && round + 1 < loop.repeat()));
    }

    /** Its phase has left the file or its loop, or the job was set aside before the run could be ended or dropped. */
    private boolean isObsolete(PhaseRun run) {
        return !isInSamePlace(run)
                || !run.stage().ended()
                || before.toDrop().contains(run.runId().firstOpening());
    }

    private static boolean neverOpened(PhaseRun run) {
        return run.stage() == Stage.SKIPPED && run.total() == 0;
    }

    private boolean isUnchanged(PhaseRun run) {
        return isInSamePlace(run) && terms.hasSameTasks(run);
    }

    private boolean isInSamePlace(PhaseRun run) {
        return terms.positionBefore(run) >= 0
                && terms.positionAfter(run) >= 0
                && terms.specBefore()
                        .loopAt(terms.positionBefore(run))
                        .map(Loop::name)
                        .equals(terms.spec().loopAt(terms.positionAfter(run)).map(Loop::name));
    }

    private boolean hasSameConditions(PhaseRun run) {
        PhaseSpec was = terms.specBefore().phases().get(terms.positionBefore(run));
        PhaseSpec is = terms.spec().phases().get(terms.positionAfter(run));
        return was.when() == is.when()
                && Objects.equals(was.condition(), is.condition())
                && was.followed().equals(is.followed());
    }

    Optional<String> refusal() {
        return terms.job().abort() == null
                        && !actions.containsValue(Action.REOPEN)
                        && !actions.containsValue(Action.DROP)
                ? Optional.of(terms.nothingToRetry())
                : terms.runs().stream().flatMap(run -> refusal(run).stream()).findFirst();
    }

    private Optional<String> refusal(PhaseRun run) {
        Action action = actionOn(run);
        boolean losesWork = action == Action.DROP
                ? !isInSamePlace(run)
                        && run.counts().succeeded() > 0
                        && !run.context().followsAbort()
                : !neverOpened(run) && !isUnchanged(run);
        if (losesWork) {
            return Optional.of(RetryTerms.mustKeepTasks(run));
        }
        return action == Action.KEEP ? Optional.empty() : terms.atMostOnce(run, action == Action.REOPEN);
    }
}
