package dev.lockstep.scheduler.placement;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.state.Silence;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.Text;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Keeps an open phase's list of the tasks that may still be running on silent workers, and says it in words. */
public final class Silences {
    /** Bounds the phase's record. */
    private static final int MOST = 100;

    private Silences() {}

    public static Step next(OpenPhase phase, DecisionContext at) {
        List<Silence> silences = at.workers().absences().isEmpty()
                ? List.of()
                : phase.inFlight().offers().stream()
                        .flatMap(offer -> silenceOf(offer, at).stream())
                        .sorted(Comparator.comparingLong(Silence::lostAt)
                                .thenComparing(silence -> silence.tasks().first()))
                        .limit(MOST)
                        .toList();
        return silences.equals(phase.run().silences())
                ? Step.NONE
                : phase.save(phase.run().withSilences(silences));
    }

    private static Optional<Silence> silenceOf(Offer offer, DecisionContext at) {
        return at.workers()
                .absence(offer.id().registration())
                .flatMap(absence -> at.graces().endOf(offer, absence))
                .map(end -> new Silence(
                        offer.worker(),
                        offer.lowestTasks(),
                        offer.tries().attempt(),
                        requireNonNull(offer.claim()).at(),
                        end));
    }

    /** The reason to wait, which is about the worker whose tasks are lost first. */
    static Optional<String> describe(OpenPhase phase) {
        List<Silence> silences = phase.run().silences();
        if (silences.isEmpty()) {
            return Optional.empty();
        }
        String worker = silences.get(0).worker();
        List<Silence> own = silences.stream()
                .filter(silence -> silence.worker().equals(worker))
                .toList();
        int tasks = own.stream().mapToInt(silence -> silence.tasks().size()).sum();
        long others = silences.stream().map(Silence::worker).distinct().count() - 1;
        boolean moves = phase.run().halt() == null && !phase.failure().atMostOnce();
        return Optional.of(
                "worker %s is silent%s; unless it returns, its %s will %s by %s. If its host is dead, continue with: lockstep lost %s"
                        .formatted(
                                worker,
                                others == 0 ? "" : ", like " + Text.count(others, "other"),
                                tasks == 1 ? "task" : Text.count(tasks, "task"),
                                moves ? "move" : "count as lost",
                                Instant.ofEpochSecond((own.get(own.size() - 1).lostAt() + 999) / 1000),
                                Text.shellWord(worker)));
    }
}
