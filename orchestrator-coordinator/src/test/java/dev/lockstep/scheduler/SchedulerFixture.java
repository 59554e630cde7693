package dev.lockstep.scheduler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.Absence;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.MailboxOwner;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Output;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.Report;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.job.state.Archive;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.DecisionTime;
import dev.lockstep.scheduler.state.InFlight;
import dev.lockstep.scheduler.state.LockQueues;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.spec.JobFile;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Versioned;
import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Plays the store and the workers around a {@link Scheduler}, by hand and with no ZooKeeper. */
public final class SchedulerFixture implements Archive {
    final ClusterState state = new ClusterState();
    final List<String> notes = new ArrayList<>();
    private long monotonic;
    long now = Instant.parse("2027-03-01T00:00:00Z").toEpochMilli();
    long wakeAt;
    long steadySince;
    String refusal;
    int filesRead;

    /** Told of each change once it is stored. */
    Consumer<Change> onStored = change -> {};
    /** While set, no job's results can be read. */
    boolean resultsAreDamaged;

    /** What the archive throws on purpose. Any other exception fails the test. */
    static final class Unreadable extends RuntimeException {
        private static final long serialVersionUID = 1;

        Unreadable() {
            super("it is damaged");
        }
    }

    final Scheduler scheduler;
    private final Map<String, JobSpec> specs = new HashMap<>();
    private final Map<RunId, PhaseRun> ended = new LinkedHashMap<>();
    private final Map<RunId, TreeMap<Integer, TaskResult>> results = new HashMap<>();
    private final List<LockQueues.Ticket> tickets = new ArrayList<>();
    private int serial;

    public SchedulerFixture() {
        this(Retention.DEFAULT);
    }

    public SchedulerFixture(Retention retention) {
        scheduler = new Scheduler(this, retention, (job, exception) -> {
            if (!(exception instanceof Unreadable)) {
                throw exception;
            }
            return exception.getMessage();
        });
    }

    public void join(String name, int slots) {
        join(name, Map.of(Resources.SLOTS, (long) slots));
    }

    public void join(String name, Map<String, Long> resources) {
        state.onWorkers()
                .put(
                        name,
                        WorkerInfo.of(
                                name, name + "-" + ++serial, name, null, Map.of(), new Resources(resources), false));
        decide();
    }

    public void lose(String name) {
        String registration = state.workers().named(name).orElseThrow().registration();
        state.onWorkers().put(name, null);
        state.onWorkers().putAbsence(new Absence(registration, 0, MailboxOwner.UNNAMED));
        decide();
    }

    public JobHeader.Bundle bundle(String file) {
        String token = "bundle-" + ++serial;
        specs.put(
                token,
                JobFile.readDetached(new ByteArrayInputStream(file.getBytes(UTF_8)), "job.yaml", Map.of())
                        .spec());
        return new JobHeader.Bundle(token, 1_000);
    }

    /** Submits a job with these phases, and returns its number. */
    public long submit(String phases) {
        return submitFile("phases: [" + phases + "]");
    }

    long submitFile(String file) {
        JobHeader.Bundle bundle = bundle(file);
        long number = state.ledger().value().lastJob() + 1;
        JobHeader header = new JobHeader(number, "job-" + number, "job", bundle, now, null);
        state.onLedger(new Versioned<>(state.ledger().value().admitting(header), 0));
        state.onLiveJob(JobRecord.submitted(header), List.of());
        decide();
        return number;
    }

    public void ask(Request request) {
        state.onRequests(Map.of("token", Optional.of(request)));
        decide();
    }

    public void pass(Duration time) {
        now += time.toMillis();
        monotonic += time.toMillis();
        decide();
    }

    /** Decides until there is nothing more to do now. */
    void decide() {
        int rounds = 0;
        while (!decideOnce().isEmpty() || wakeAt <= now) {
            assertThat(++rounds).as("decisions in a row").isLessThan(100_000);
        }
    }

    List<Change> decideOnce() {
        DecisionTime time = new DecisionTime(now, Duration.ofMillis(now - steadySince), monotonic);
        Scheduler.Decision decision = scheduler.decide(state, time);
        Scheduler.Decision ofLedger = scheduler.decideLedger(state, time);
        ofLedger.changes().forEach(state::apply);
        List<Change> changes = Stream.concat(decision.changes().stream(), ofLedger.changes().stream())
                .toList();
        for (Change change : changes) {
            store(change);
            onStored.accept(change);
        }
        if (changes.stream().anyMatch(Change.QueueForLock.class::isInstance)) {
            state.onTickets(tickets);
        }
        wakeAt = Math.min(decision.wakeAt(), ofLedger.wakeAt());
        return changes;
    }

    private void store(Change change) {
        if (change instanceof Change.Note note) {
            notes.add(note.subject() + " " + note.text());
        } else if (change instanceof Change.StartPhase open) {
            ended.remove(open.run().runId());
        } else if (change instanceof Change.EndPhase close) {
            ended.put(close.run().runId(), close.run());
        } else if (change instanceof Change.SkipPhase skip) {
            ended.put(skip.run().runId(), skip.run());
        } else if (change instanceof Change.AnswerRequest answer) {
            refusal = answer.refusal();
        } else if (change instanceof Change.DropRun drop) {
            ended.remove(drop.run());
        } else if (change instanceof Change.AddResults added) {
            store(added.run(), added.results());
        } else if (change instanceof Change.RevokeResults revoked) {
            ended.put(revoked.run().runId(), revoked.run());
            store(revoked.run(), revoked.results());
        } else if (change instanceof Change.QueueForLock queue) {
            tickets.add(new LockQueues.Ticket(queue.lock(), queue.phase(), ++serial));
        } else if (change instanceof Change.ReleaseLock release) {
            tickets.remove(release.ticket());
        }
    }

    private void store(PhaseRun run, List<TaskResult> added) {
        Map<Integer, TaskResult> ofRun = results.computeIfAbsent(run.runId(), id -> new TreeMap<>());
        added.forEach(result -> ofRun.put(result.outcome().index(), result));
    }

    public JobRecord job(long number) {
        return state.job(number).orElseThrow();
    }

    String waitingFor(long job) {
        return job(job).status().waitingFor();
    }

    InFlight inFlight(long job) {
        return state.onInFlight(job(job).current().id());
    }

    List<OpenPhase> openPhases(long job) {
        return state.jobs().live(job).stream()
                .flatMap(live -> live.open().all().stream())
                .toList();
    }

    /** The last run of a phase, whether it is open or has ended. */
    PhaseRun run(long job, String phase) {
        return Stream.concat(storedRuns(job).stream(), openPhases(job).stream().map(OpenPhase::run))
                .filter(run -> run.phase().equals(phase))
                .reduce((older, newer) -> newer)
                .orElseThrow();
    }

    public List<Offer> offers(long job) {
        return openPhases(job).stream()
                .flatMap(phase -> phase.inFlight().offers().stream())
                .toList();
    }

    /** The tasks that are offered, each as its phase's name and its index. */
    List<String> tasks(long job) {
        return openPhases(job).stream()
                .flatMap(phase -> phase.inFlight().offers().stream()
                        .flatMap(offer -> offer.tasks().stream()
                                .mapToObj(index -> phase.run().phase() + index)))
                .sorted()
                .toList();
    }

    /** Ends a task that is named as by {@link #tasks}. */
    void end(long job, String task, Outcome.Kind kind, String output) {
        end(job, task, kind, output, null);
    }

    /** Lets a task succeed with so many files of so many bytes each. */
    void make(long job, String task, int files, long bytesEach) {
        end(job, task, Outcome.Kind.SUCCEEDED, null, files(files, bytesEach));
    }

    static FileSet files(int files, long bytesEach) {
        return new FileSet("manifest", files, files * bytesEach, 1, List.of());
    }

    private void end(long job, String task, Outcome.Kind kind, String output, FileSet files) {
        String phase = task.replaceAll("\\d", "");
        end(
                state.onInFlight(run(job, phase).id()),
                Integer.parseInt(task.substring(phase.length())),
                kind,
                kind == Outcome.Kind.SUCCEEDED ? null : new Outcome.Failure(1, "exit 1", null),
                output == null ? null : Output.of(output.getBytes(UTF_8)),
                files);
    }

    void succeed(long job, String... tasks) {
        Stream.of(tasks).forEach(task -> end(job, task, Outcome.Kind.SUCCEEDED, null));
    }

    void fail(long job, String task) {
        end(job, task, Outcome.Kind.FAILED, null);
    }

    /** Lets all tasks succeed, the first by name first, and returns them. */
    List<String> succeedToEnd(long job) {
        List<String> ran = new ArrayList<>();
        for (List<String> offered = tasks(job); !offered.isEmpty(); offered = tasks(job)) {
            ran.add(offered.get(0));
            succeed(job, offered.get(0));
        }
        return ran;
    }

    /** Reports every offer whole, as tasks that took no time, until none is left. Returns how many each phase ran. */
    Map<String, Integer> endQuickly(long job, BiFunction<String, Integer, Outcome> outcomes) {
        Map<String, Integer> ran = new HashMap<>();
        while (!offers(job).isEmpty()) {
            for (OpenPhase phase : openPhases(job)) {
                for (Offer offer : phase.inFlight().offers()) {
                    String name = phase.run().phase();
                    ran.merge(name, offer.tasks().size(), Integer::sum);
                    state.onInFlight(phase.id()).removeOffer(offer.id());
                    phase.inFlight()
                            .addReport(new Report(
                                    offer.id(),
                                    ++serial,
                                    offer.worker(),
                                    offer.tries(),
                                    offer.tasks().stream()
                                            .mapToObj(index -> outcomes.apply(name, index))
                                            .toList(),
                                    IndexSet.EMPTY));
                }
            }
            decide();
        }
        return ran;
    }

    Outcome outcome(int index, boolean succeeded, String output) {
        return new Outcome(
                new RunningTask(index, 1, null, now, null),
                succeeded ? Outcome.Kind.SUCCEEDED : Outcome.Kind.FAILED,
                now,
                succeeded ? null : new Outcome.Failure(1, "exit 1", null),
                output == null ? null : Output.of(output.getBytes(UTF_8)));
    }

    /** The tasks that are offered, as {@code index@worker}. */
    public List<String> offered(long job) {
        return offers(job).stream()
                .flatMap(offer -> offer.tasks().stream().mapToObj(index -> index + "@" + offer.worker()))
                .sorted()
                .toList();
    }

    int places(long job) {
        return offers(job).stream().mapToInt(Offer::places).sum();
    }

    public void claimAll(long job) {
        offers(job)
                .forEach(offer -> state.onInFlight(offer.id().phase())
                        .putOffer(new Versioned<>(
                                offer.claimed(offer.tasks(), new Offer.Claim(now, 4_000, 0, null)), 1)));
        decide();
    }

    public void succeed(long job, int index) {
        end(job, index, Outcome.Kind.SUCCEEDED, 0, null);
    }

    public void fail(long job, int index, int exitCode) {
        end(job, index, Outcome.Kind.FAILED, exitCode, null);
    }

    /** Ends every task that is offered now in the same way. */
    void endAll(long job, Outcome.Kind kind, String output) {
        offers(job).stream()
                .flatMapToInt(offer -> offer.tasks().stream())
                .boxed()
                .toList()
                .forEach(index -> end(job, index, kind, 1, output));
    }

    public void succeedAll(long job) {
        endAll(job, Outcome.Kind.SUCCEEDED, null);
    }

    void end(long job, int index, Outcome.Kind kind, int exitCode, String output) {
        Outcome.Failure failure =
                kind == Outcome.Kind.SUCCEEDED ? null : new Outcome.Failure(exitCode, "exit " + exitCode, null);
        end(job, index, kind, failure, output == null ? null : Output.of(output.getBytes(UTF_8)));
    }

    void end(long job, int index, Outcome.Kind kind, Outcome.Failure failure, Output output) {
        end(inFlight(job), index, kind, failure, output, null);
    }

    private void end(
            InFlight inFlight, int index, Outcome.Kind kind, Outcome.Failure failure, Output output, FileSet files) {
        Offer offer = inFlight.offers().stream()
                .filter(each -> each.tasks().contains(index))
                .findFirst()
                .orElseThrow();
        IndexSet left = offer.tasks().minus(IndexSet.of(index));
        inFlight.removeOffer(offer.id());
        if (!left.isEmpty()) {
            inFlight.putOffer(new Versioned<>(offer.claimed(left, new Offer.Claim(now, 4_000, 0, null)), 1));
        }
        RunningTask task = new RunningTask(index, offer.tries().attempt(), null, now - 1_000, null);
        Outcome outcome = new Outcome(task, kind, now, failure, output, List.of(), files);
        inFlight.addReport(
                new Report(offer.id(), ++serial, offer.worker(), offer.tries(), List.of(outcome), IndexSet.EMPTY));
        decide();
    }

    List<Long> finished() {
        return state.jobs().finished().stream().map(JobRecord::number).toList();
    }

    /** Lets all tasks succeed, and returns the phases that ran, each with its round. */
    public List<String> runToEnd(long job) {
        List<String> phases = new ArrayList<>();
        while (!offers(job).isEmpty()) {
            phases.add(job(job).current().phase() + job(job).current().round());
            succeedAll(job);
        }
        return phases;
    }

    @Override
    public JobSpec spec(JobHeader.Bundle bundle) {
        filesRead++;
        return Optional.ofNullable(specs.get(bundle.token())).orElseThrow(Unreadable::new);
    }

    void damageFileOf(long job) {
        specs.remove(job(job).header().bundle().token());
    }

    @Override
    public List<PhaseId> barriers(long job) {
        return openPhases(job).stream().map(OpenPhase::id).toList();
    }

    @Override
    public List<PhaseRun> storedRuns(long job) {
        return ended.values().stream()
                .filter(run -> run.runId().job() == job)
                .sorted(Comparator.comparingInt(run -> run.runId().firstOpening()))
                .toList();
    }

    @Override
    public Map<Integer, TaskResult> results(RunId run, int from, int to) {
        if (resultsAreDamaged) {
            throw new Unreadable();
        }
        return new TreeMap<>(results.getOrDefault(run, new TreeMap<>()).subMap(from, to));
    }

    @Override
    public boolean hasLine(PhaseRun run, int bucket, String line) {
        return results(run.runId(), bucket * TaskResult.BUCKET_TASKS, (bucket + 1) * TaskResult.BUCKET_TASKS)
                .values()
                .stream()
                .flatMap(result -> Stream.ofNullable(result.outcome().output()))
                .anyMatch(output -> output.content().text().lines().anyMatch(line::equals));
    }
}
