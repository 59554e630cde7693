package dev.lockstep.simulation;

import dev.lockstep.connection.MemorySession;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RequestToken;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.store.Bundles;
import dev.lockstep.store.ClusterFormat;
import dev.lockstep.store.Inbox;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.LockTicket;
import dev.lockstep.store.Schedules;
import dev.lockstep.store.Shipper;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.UnreachableException;
import java.util.List;
import java.util.Optional;

/** What people do to a cluster: they submit, interfere, and in the end clear up. */
final class Users {
    private static final String SCHEDULE = "nightly";

    private final World world;
    private final MemorySession session;
    private final Jobs jobs;
    private boolean backfilled;
    final Revoker revoker;
    final Steering steering;

    Users(World world) {
        this.world = world;
        this.session = world.store.open();
        this.jobs = new Jobs(session);
        this.revoker = new Revoker(world, this);
        this.steering = new Steering(world, this);
    }

    static void commitAsOperator(World world, Op... operations) {
        MemorySession operator = world.store.open();
        try {
            operator.commit(List.of(operations));
        } catch (ConflictException e) {
            throw new IllegalStateException(e);
        }
        operator.expire();
    }

    /** A submit is a process of its own, which can be cut off or killed half-way like any other. */
    void submit() {
        Submission submission = JobGenerator.job(world, "");
        SimulatedConnection link = new SimulatedConnection(world, () -> {});
        world.actors.add(new Saboteur(link, world.chance(0.1) ? world.now() : Long.MAX_VALUE));
        try {
            world.checker.onSubmitted(new Jobs(link)
                    .submit(
                            submission,
                            null,
                            world.token("bundle"),
                            Shipper.NONE,
                            new Jobs.Origin("test", world.now(), null)));
        } catch (SimulatedConnection.Killed | UnreachableException e) {
            world.trace("a submit dies half-way");
        } finally {
            link.close();
            world.actors.removeIf(actor -> actor instanceof Saboteur saboteur && saboteur.link() == link);
        }
    }

    private record Saboteur(SimulatedConnection link, long dueAt) implements World.Actor {
        @Override
        public void step() {
            link.kill();
        }
    }

    void interfere() {
        List<Long> numbers = jobs.numbers();
        long job = numbers.isEmpty() ? 1 : world.oneOf(numbers);
        switch (world.random.nextInt(18)) {
            case 0 -> send(new Request.Cancel(job));
            case 1 -> send(new Request.Pause(job));
            case 2, 3 -> send(new Request.Resume(job));
            case 4, 5 -> retry(job);
            case 6 -> send(new Request.Delete(job));
            case 7 -> toggle(Layout.named(Layout.GATES, JobGenerator.GATE));
            case 8 ->
                toggle(Layout.named(
                        Layout.DRAINED, world.oneOf(world.agents).info.name()));
            case 9 -> toggleLock();
            case 10 -> schedule();
            case 11 -> upgrade();
            case 12 -> revoker.revokeCarelessly(job);
            case 13, 14, 15, 16 -> steering.interfere();
            default -> submit();
        }
    }

    void retry(long job) {
        JobSpec spec = jobs.read(job)
                .filter(record -> !record.isStandIn() && world.chance(0.2))
                .map(record ->
                        new Bundles(session).spec(record.header().bundle().token()))
                .filter(world.files::containsKey)
                .orElse(null);
        if (spec == null) {
            send(new Request.Retry(job, null, false));
            return;
        }
        send(new Request.Retry(
                job, new Bundles(session).upload(JobGenerator.corrected(world, spec), world.token("bundle")), false));
    }

    /** Old workers are not checked for, as if each had registered just after the check. */
    private void upgrade() {
        boolean oldCandidate = world.candidates.stream()
                .flatMap(candidate -> candidate.link().stream())
                .anyMatch(link -> link.old);
        if (!oldCandidate && world.oldPrograms > 0) {
            world.trace("the cluster is upgraded");
            world.oldPrograms = 0;
            commitAsOperator(
                    world,
                    new ClusterFormat(session)
                            .upgrading(session.read(ClusterFormat.PATH).orElseThrow())
                            .toArray(Op[]::new));
        }
    }

    long submit(String file) {
        JobHeader job = jobs.submit(
                JobGenerator.parse(file),
                null,
                world.token("bundle"),
                Shipper.NONE,
                new Jobs.Origin("test", world.now(), null));
        world.checker.onSubmitted(job);
        return job.number();
    }

    Optional<ScheduleRecord> storedSchedule() {
        return new Schedules(session)
                .list().stream()
                        .filter(schedule -> schedule.name().equals(SCHEDULE))
                        .findFirst();
    }

    void send(Request request) {
        world.trace("a user asks: " + request);
        world.checker.onRequested(request);
        new Inbox(session).send(request, RequestToken.of(world.token("request"), "user"));
    }

    private void toggle(String path) {
        world.trace("a user toggles " + path);
        commitAsOperator(world, world.store.read(path).isPresent() ? Op.delete(path) : Op.create(path));
    }

    private Optional<LockTicket> scriptTicket() {
        return LockTicket.readAll(session).stream()
                .filter(ticket -> ticket.phase().isEmpty())
                .findFirst();
    }

    private void toggleLock() {
        commitAsOperator(
                world,
                scriptTicket()
                        .map(ticket -> Op.delete(ticket.path()))
                        .orElseGet(() -> LockTicket.request(
                                JobGenerator.LOCK, "script", "a script", Op.Mode.PERSISTENT_SEQUENTIAL)));
    }

    private void schedule() {
        String overlap = world.oneOf(List.of("skip", "queue", "allow"));
        String keys = "name: " + SCHEDULE + ", schedule: {cron: '*/4 * * * * *', overlap: " + overlap + "}, ";
        new Schedules(session).add(JobGenerator.job(world, keys), world.token("bundle"), Shipper.NONE, world.now());
        if (world.isUpgraded() && world.chance(0.5)) {
            Submission next = JobGenerator.parse("{name: " + ScheduleChecker.AFTER + ", schedule: {after: " + SCHEDULE
                    + "}, phases: [{name: a, run: work}]}");
            new Schedules(session).add(next, world.token("bundle"), Shipper.NONE, world.now());
        }
        if (world.isUpgraded() && !backfilled && world.chance(0.5)) {
            backfilled = true;
            new Schedules(session)
                    .update(
                            SCHEDULE,
                            schedule -> schedule.withBackfill(new ScheduleRecord.Backfill(
                                    World.EPOCH - 400_000, 3, 1, ScheduleChecker.BACKFILLER)));
        }
    }

    /** Takes away every obstacle that a user has put up. */
    void stopInterfering() {
        for (String folder : List.of(Layout.GATES, Layout.DRAINED)) {
            Layout.below(folder, world.store.children(folder)).forEach(this::toggle);
        }
        scriptTicket().ifPresent(ticket -> toggleLock());
        steering.widenPool();
        world.oldPrograms = 0;
        world.agents.stream()
                .filter(agent -> agent.link().filter(link -> link.old).isPresent())
                .forEach(agent -> agent.terminate(0));
    }

    void removeSchedule() {
        if (storedSchedule().isPresent()) {
            new Schedules(session).remove(SCHEDULE);
        }
    }

    /** Whether a schedule has a success or a past slot for which it has yet to start a job. */
    boolean hasRunsDue() {
        return new Schedules(session)
                .list().stream().anyMatch(schedule -> !schedule.due().isEmpty() || schedule.backfill() != null);
    }

    void removeAllSchedules() {
        new Schedules(session).list().forEach(schedule -> new Schedules(session).remove(schedule.name()));
    }

    void resumePaused() {
        world.checker.jobs().stream()
                .filter(job -> job.state() == StoredJobState.PAUSED)
                .forEach(job -> send(new Request.Resume(job.number())));
    }

    void deleteAll() {
        jobs.numbers().forEach(job -> send(new Request.Delete(job)));
    }
}
