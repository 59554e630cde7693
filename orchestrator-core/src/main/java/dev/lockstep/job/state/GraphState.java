package dev.lockstep.job.state;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseGraph;
import dev.lockstep.job.definition.PhaseGraph.Entry;
import dev.lockstep.job.state.PhaseRun.Stage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where a job stands in its graph: which phases can open, what the others wait for, and what has failed. */
public final class GraphState {
    private final Function<String, Optional<PhaseRun>> latest;
    private final JobRecord job;
    private final List<Ready> ready = new ArrayList<>();
    private final Map<String, Supplier<List<String>>> waits = new HashMap<>();
    private final Map<String, LoopState> loops = new HashMap<>();
    private final Progress whole;

    /**
     * A phase whose needs are met, and which has yet to open in this round.
     *
     * @param failure the first failure among the phases that lead to it. That of a phase which it follows does not
     *     count, since the tasks whose partners succeeded still run.
     * @param earlier the run that it adds to after a user's retry
     */
    public record Ready(
            int position,
            int round,
            @Nullable Failure failure,
            @Nullable PhaseRun earlier) {}

    /** A phase or loop that has failed, and the sentence that says so. */
    public record Failure(String name, String reason) {}

    /** A loop's latest round, whether no other will follow, and whether it failed by running out of rounds. */
    public record LoopState(int round, boolean ended, boolean failedAtLimit) {}

    /**
     * The state of an entry together with all that leads to it.
     *
     * @param failureBefore the part of {@code failure} that it passes on to a phase which follows it
     */
    private record Progress(
            boolean ended,
            @Nullable Failure failure,
            @Nullable Failure failureBefore) {
        static final Progress DONE = new Progress(true, null, null);

        Progress and(Progress other) {
            Failure first = failure == null ? other.failure : failure;
            return new Progress(ended && other.ended, first, first);
        }
    }

    /** {@code latest} gives the last run of a phase, whether it is open or has ended. */
    public GraphState(PhaseGraph graph, JobRecord job, Function<String, Optional<PhaseRun>> latest) {
        this.job = job;
        this.latest = latest;
        this.whole = visit(graph.entries(), 0, Progress.DONE);
    }

    /** In the order of the file. */
    public List<Ready> ready() {
        return ready;
    }

    /** Whether no phase is open, and none will open. */
    public boolean ended() {
        return whole.ended();
    }

    /** The first failure in the order of the file. */
    public Optional<Failure> failure() {
        return Optional.ofNullable(whole.failure());
    }

    /** The phases and loops that keep a phase or a loop from starting, in the order of the file. */
    public List<String> waitsFor(String name) {
        return waits.getOrDefault(name, List::of).get();
    }

    public LoopState loop(String name) {
        return requireNonNull(loops.get(name));
    }

    /** Visits the job's entries, or a loop's in one round. {@code outside} is what the loop needs. */
    private Progress visit(List<Entry> entries, int round, Progress outside) {
        List<Progress> each = new ArrayList<>(entries.size());
        List<String> unended = new ArrayList<>();
        Progress all = outside;
        for (Entry entry : entries) {
            Progress needs = entry.needsAll() ? all : outside;
            for (int place : entry.needs()) {
                needs = needs.and(each.get(place));
            }
            if (!needs.ended()) {
                int count = unended.size();
                waits.put(
                        entry.name(),
                        () -> entry.needsAll()
                                ? unended.subList(0, count)
                                : entry.needs().stream()
                                        .filter(place -> !each.get(place).ended())
                                        .map(place -> entries.get(place).name())
                                        .toList());
            }
            Progress own = entry.loop() != null
                    ? visitLoop(entry, entry.loop(), needs)
                    : entry.followed() < 0
                            ? visitPhase(entry, round, needs, true)
                            : visitFollower(
                                    entry, round, needs, entries.get(entry.followed()), each.get(entry.followed()));
            each.add(own);
            all = all.and(own);
            if (!own.ended()) {
                unended.add(entry.name());
            }
        }
        return all;
    }

    private Progress visitPhase(Entry phase, int round, Progress needs, boolean mayOpen) {
        PhaseRun stored = runIn(phase, round);
        if (stored == null || awaitsReopening(stored)) {
            if (needs.ended() && mayOpen) {
                ready.add(new Ready(phase.position(), round, needs.failure(), stored));
            }
            return new Progress(false, needs.failure(), needs.failure());
        }
        Failure failure = needs.failure();
        if (failure == null && stored.stage() == Stage.FAILED) {
            failure = new Failure(
                    phase.name(),
                    "phase " + phase.name() + " failed: "
                            + requireNonNull(stored.halt()).reason());
        }
        return new Progress(needs.ended() && stored.stage().ended(), failure, needs.failure());
    }

    /**
     * A follower opens once the phase that it follows has passed its gate and has its lock. So a follower that holds a
     * lock never waits for a phase that waits for one.
     */
    private Progress visitFollower(Entry phase, int round, Progress needs, Entry followed, Progress ofFollowed) {
        PhaseRun run = runIn(followed, round);
        boolean released = run != null && !awaitsReopening(run) && run.stage().compareTo(Stage.RELEASED) >= 0;
        if (!released && needs.ended()) {
            waits.put(phase.name(), () -> List.of(followed.name()));
        }
        Progress own =
                visitPhase(phase, round, needs.and(new Progress(true, ofFollowed.failureBefore(), null)), released);
        Progress both = ofFollowed.and(own);
        return new Progress(both.ended(), both.failure(), own.failureBefore());
    }

    private Progress visitLoop(Entry entry, Loop loop, Progress needs) {
        int round = entry.members().stream()
                .flatMap(member -> latest.apply(member.name()).stream())
                .mapToInt(PhaseRun::round)
                .max()
                .orElse(0);
        Progress last = visit(entry.members(), round, needs);
        loops.put(loop.name(), new LoopState(round, last.ended(), false));
        if (!last.ended() || last.failure() != null || saysDone(loop)) {
            return last;
        }
        if (round + 1 >= loop.repeat()) {
            boolean fails = loop.failsAtLimit()
                    && entry.members().stream()
                            .map(member -> requireNonNull(runIn(member, round)))
                            .noneMatch(GraphState::wasAborted);
            loops.put(loop.name(), new LoopState(round, true, fails));
            return fails ? last.and(new Progress(true, new Failure(loop.name(), loop.limitReason()), null)) : last;
        }
        if (job.abort() != null) {
            return last;
        }
        loops.put(loop.name(), new LoopState(round + 1, false, false));
        return visit(entry.members(), round + 1, needs);
    }

    private boolean saysDone(Loop loop) {
        return Optional.ofNullable(loop.until())
                .flatMap(latest)
                .filter(run -> run.counts().output().done())
                .isPresent();
    }

    private static boolean wasAborted(PhaseRun run) {
        return run.stage() == Stage.CANCELLED || run.context().followsAbort();
    }

    private @Nullable PhaseRun runIn(Entry phase, int round) {
        PhaseRun run = latest.apply(phase.name()).orElse(null);
        return run != null && run.round() == round ? run : null;
    }

    private boolean awaitsReopening(PhaseRun run) {
        return job.graph() != null
                && job.graph().toReopen().contains(run.runId().firstOpening());
    }
}
