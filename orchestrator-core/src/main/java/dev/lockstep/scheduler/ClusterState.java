package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.Ledger;
import dev.lockstep.job.PhaseId;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.Request;
import dev.lockstep.job.ScheduleRecord;
import dev.lockstep.job.Versioned;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator's picture of the store. It changes in two ways only: a decision applies a {@link Change}, or a node
 * that someone else wrote has been read. What others write may be out of date here; the versions that changes name
 * make up for that.
 */
public final class ClusterState {
    private final Roll roll = new Roll();
    private final Map<Long, Job> live = new TreeMap<>();
    private final Map<Long, JobRecord> finished = new HashMap<>();
    private final NavigableSet<JobRecord> finishedByAge = new TreeSet<>(
            Comparator.<JobRecord>comparingLong(job -> job.status().endedAt()).thenComparingLong(JobRecord::number));
    private final Map<PhaseId, Traffic> traffic = new LinkedHashMap<>();
    private final Map<String, Timetable.Entry> schedules = new TreeMap<>();
    private Map<String, Request> requests = new LinkedHashMap<>();
    private List<Ticket> tickets = new ArrayList<>();
    private Set<String> closedGates = Set.of();
    private Versioned<Ledger> ledger = new Versioned<>(Ledger.EMPTY, 0);
    private long finishedBytes;

    /**
     * A place in a lock's queue.
     *
     * @param phase null if it is a script's
     */
    public record Ticket(String lock, @Nullable PhaseId phase, long number) {}

    public Roll roll() {
        return roll;
    }

    public Traffic traffic(PhaseId phase) {
        return traffic.computeIfAbsent(phase, Traffic::new);
    }

    /** All traffic there is, having forgotten the phases that have none. */
    List<Traffic> allTraffic() {
        traffic.values().removeIf(Traffic::isEmpty);
        return List.copyOf(traffic.values());
    }

    public void putLiveJob(JobRecord job, JobSpec spec, List<PhaseRun> ended) {
        removeFinishedJob(job.number());
        live.put(job.number(), new Job(job, spec, ended));
    }

    public void putFinishedJob(JobRecord job) {
        finished.put(job.number(), job);
        finishedByAge.add(job);
        finishedBytes += job.storedBytes();
    }

    void updateJob(JobRecord job) {
        liveJob(job.number()).update(job);
        if (job.state().finished()) {
            live.remove(job.number());
            putFinishedJob(job);
        }
    }

    void removeFinishedJob(long number) {
        JobRecord job = finished.remove(number);
        if (job != null) {
            finishedByAge.remove(job);
            finishedBytes -= job.storedBytes();
        }
    }

    public Optional<JobRecord> job(long number) {
        return Optional.ofNullable(live.get(number))
                .map(Job::record)
                .or(() -> Optional.ofNullable(finished.get(number)));
    }

    /** The phase, if it is open. */
    public Optional<PhaseRun> openPhase(PhaseId phase) {
        return job(phase.job())
                .map(JobRecord::current)
                .filter(current -> current.id().equals(phase));
    }

    Job liveJob(long number) {
        return requireNonNull(live.get(number));
    }

    /** Oldest first. */
    List<Job> liveJobs() {
        return List.copyOf(live.values());
    }

    /** Oldest first. */
    public List<JobRecord> liveRecords() {
        return live.values().stream().map(Job::record).toList();
    }

    /** In the order in which they finished. */
    NavigableSet<JobRecord> finishedJobs() {
        return Collections.unmodifiableNavigableSet(finishedByAge);
    }

    long liveBytes() {
        return live.values().stream()
                .mapToLong(job -> job.record().storedBytes())
                .sum();
    }

    /** The tasks of open phases that no worker has. */
    public long queuedTasks() {
        return live.values().stream()
                .filter(Job::hasOpenPhase)
                .mapToLong(
                        job -> job.phase().unsettled() - job.phase().backlog().out())
                .sum();
    }

    public long storedBytes() {
        return liveBytes() + finishedBytes;
    }

    /** The requests by token, oldest first. */
    public void setRequests(Map<String, Request> requests) {
        this.requests = new LinkedHashMap<>(requests);
    }

    Map<String, Request> requests() {
        return new LinkedHashMap<>(requests);
    }

    void removeRequest(String token) {
        requests.remove(token);
    }

    /** The tickets of all locks, oldest first. */
    public void setTickets(List<Ticket> tickets) {
        this.tickets = new ArrayList<>(tickets);
    }

    List<Ticket> tickets() {
        return Collections.unmodifiableList(tickets);
    }

    void removeTicket(Ticket ticket) {
        tickets.remove(ticket);
    }

    public void setClosedGates(Set<String> gates) {
        closedGates = Set.copyOf(gates);
    }

    boolean isClosed(String gate) {
        return closedGates.contains(gate);
    }

    public void putSchedule(Versioned<ScheduleRecord> schedule) {
        schedules.put(schedule.value().name(), Timetable.Entry.of(schedule));
    }

    public void removeSchedule(String name) {
        schedules.remove(name);
    }

    List<Timetable.Entry> schedules() {
        return List.copyOf(schedules.values());
    }

    public void setLedger(Versioned<Ledger> ledger) {
        this.ledger = ledger;
    }

    Versioned<Ledger> ledger() {
        return ledger;
    }
}
