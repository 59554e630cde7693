package dev.lockstep.scheduler.state;

import com.google.common.collect.Streams;
import dev.lockstep.job.protocol.WorkerInfo;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongPredicate;

/** A {@link ClusterState} as plain values, so that two can be compared. */
public final class StateDump {
    private StateDump() {}

    /** What only the coordinator writes, for the jobs that {@code known} has and that are not excused. */
    public static Map<String, Object> ownedPart(ClusterState state, ClusterState known, LongPredicate excused) {
        Map<String, Object> facts = new TreeMap<>();
        LongPredicate compared = job -> known.job(job).isPresent() && !excused.test(job);
        state.jobs().finished().stream()
                .filter(job -> compared.test(job.number()))
                .forEach(job -> facts.put("job " + job.number(), job));
        state.jobs().live().stream().filter(job -> compared.test(job.number())).forEach(job -> {
            facts.put("job " + job.number(), job.record());
            facts.put("ended runs of " + job.number(), Set.copyOf(job.ended().all()));
            job.open().all().forEach(phase -> facts.put("phase " + phase.id(), List.of(phase.run(), phase.rules())));
        });
        state.inFlight().values().stream()
                .filter(phase -> !excused.test(phase.phase().job())
                        && !phase.invitations().isEmpty())
                .forEach(phase -> facts.put("invitations to " + phase.phase(), Map.copyOf(phase.invitations())));
        return facts;
    }

    /** The rest, which others write too, and the sums and indices over all jobs. */
    public static Map<String, Object> sharedPart(ClusterState state) {
        Map<String, Object> facts = new TreeMap<>();
        state.inFlight().values().stream()
                .filter(phase -> !phase.isEmpty())
                .forEach(phase -> facts.put(
                        "work of " + phase.phase(),
                        List.of(
                                Set.copyOf(phase.versionedOffers()),
                                Set.copyOf(phase.members()),
                                Set.copyOf(phase.reports()))));
        state.schedules()
                .soonestFirst()
                .forEach(entry -> facts.put(
                        "schedule " + entry.name(), List.of(entry.schedule(), entry.version(), entry.next())));
        facts.put(
                "workers",
                state.workers().all().stream().map(WorkerInfo::registration).toList());
        facts.put("absences", List.copyOf(state.workers().absences()));
        facts.put("tickets", List.copyOf(state.locks().all()));
        facts.put("requests", Map.copyOf(state.requests()));
        facts.put("pools", state.pools());
        facts.put(
                "kept",
                List.of(
                        List.copyOf(state.kept().history()),
                        state.kept().outcomes(),
                        List.copyOf(state.kept().departures())));
        facts.put("ledger", state.ledger());
        facts.put(
                "sums",
                List.of(
                        state.jobs().liveBytes(),
                        state.storedBytes(),
                        state.queuedTasks(),
                        state.jobs().openPhases()));
        facts.put(
                "waiting",
                Streams.stream(state.jobs().waiting()).map(LiveJob::number).toList());
        facts.put(
                "working", state.jobs().working().stream().map(LiveJob::number).toList());
        return facts;
    }
}
