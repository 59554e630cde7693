package dev.lockstep.client.internal;

import dev.lockstep.client.artifacts.FileAccess;
import dev.lockstep.client.artifacts.LostArtifacts;
import dev.lockstep.files.Transfer;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Settings;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RequestToken;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.RequestRefusal;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.spec.JobFile;
import dev.lockstep.spec.SettingsReader;
import dev.lockstep.store.Bundles;
import dev.lockstep.store.ClusterFormat;
import dev.lockstep.store.Inbox;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Schedules;
import dev.lockstep.store.Shipper;
import dev.lockstep.store.StoredArchive;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.HostName;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.InvalidArgumentException;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Submits jobs, and changes jobs, workers and schedules. Safe for use by many threads. */
public final class Operations {
    /** Long enough for a coordinator that was killed to be replaced. */
    private static final Duration COORDINATOR_TIMEOUT = Duration.ofSeconds(15);

    private static final int MOST_TASKS_NAMED = 1_000;

    private final Tree tree;
    private final Shipper shipper;
    private final Function<JobRecord, LostArtifacts.Found> lostArtifacts;
    private final Consumer<String> notes;
    private final Supplier<String> by;

    /** For callers that send no files to agents, and do not look for lost artifacts. */
    public Operations(Tree tree) {
        this(tree, Shipper.NONE, job -> LostArtifacts.Found.NONE, note -> {}, HostName::withUser);
    }

    /** {@code notes} takes what the user should know about a job's files. */
    public Operations(Tree tree, FileAccess files, Transfer.Observer upload, Consumer<String> notes) {
        this(tree, files.shipper(upload, notes), job -> files.lostArtifacts().of(job), notes, HostName::withUser);
    }

    private Operations(
            Tree tree,
            Shipper shipper,
            Function<JobRecord, LostArtifacts.Found> lostArtifacts,
            Consumer<String> notes,
            Supplier<String> by) {
        this.by = by;
        this.tree = tree;
        this.shipper = shipper;
        this.lostArtifacts = lostArtifacts;
        this.notes = notes;
    }

    /** The same, with this name in the records of jobs in place of {@code user@host}. */
    public Operations as(String name) {
        return new Operations(tree, shipper, lostArtifacts, notes, () -> name);
    }

    /** Stores a job and returns its id. If a job has the given id already, nothing is stored. */
    public String submit(Submission submission, @Nullable String id) {
        if (id != null
                && (id.isBlank()
                        || id.length() > Limits.NAME_CHARACTERS
                        || !Text.printable(id).equals(id))) {
            throw new RefusedException("a job's id is 1 to " + Limits.NAME_CHARACTERS + " printable characters");
        }
        if (".".equals(id) || "..".equals(id)) {
            throw new RefusedException("a job's id cannot be '" + id + "', which no URL can name");
        }
        tree.sync();
        return new Jobs(tree)
                .submit(submission, id, newBundleToken(), shipper, origin(null))
                .id();
    }

    /** Stores a new job with a stored one's file, files and slot, and returns its id. {@code params} replace its own. */
    public String rerun(String job, Map<String, String> params) {
        JobRecord earlier = find(job);
        if (earlier.isStandIn()) {
            throw new RefusedException(
                    "job " + earlier.id() + " lost its record, so it cannot be run again; submit it anew");
        }
        JobHeader header = earlier.header();
        Jobs.Origin origin = origin(
                header.slot() == null ? null : new JobHeader.Slot(header.slot().time(), false));
        if (params.isEmpty()) {
            return new Jobs(tree).submit(header.name(), header.bundle(), origin).id();
        }
        new ClusterFormat(tree).requireUpgraded("a rerun with -p");
        Bundles bundles = new Bundles(tree);
        String token = header.bundle().token();
        Bytes source = bundles.source(token);
        if (source.isEmpty()) {
            throw new RefusedException("job " + earlier.id()
                    + " was stored without its file, by an older Lockstep, so its parameters cannot be changed");
        }
        Submission again = JobFile.reread(
                new JobFile.Stored(
                        bundles.spec(token),
                        source,
                        new Submission.Base(
                                bundles.sentWith(token), header.bundle().bytes())),
                params);
        return new Jobs(tree)
                .submit(again, null, newBundleToken(), shipper, origin)
                .id();
    }

    private Jobs.Origin origin(JobHeader.@Nullable Slot slot) {
        return new Jobs.Origin(by.get(), System.currentTimeMillis(), slot);
    }

    public RequestResult cancelTasks(String job, String phase, Collection<Integer> indices) {
        return sendByBucket(job, indices, (number, tasks, more) -> new Request.CancelTasks(number, phase, tasks));
    }

    public RequestResult restartTasks(String job, String phase, Collection<Integer> indices, boolean force) {
        return sendByBucket(
                job, indices, (number, tasks, more) -> new Request.RestartTasks(number, phase, tasks, force, more));
    }

    private interface BucketRequest {
        Request of(long job, IndexSet tasks, boolean more);
    }

    /** The highest bucket goes first, so that an index beyond the phase is refused before anything has changed. */
    private RequestResult sendByBucket(String job, Collection<Integer> indices, BucketRequest request) {
        JobRecord record = find(job);
        new ClusterFormat(tree).requireUpgraded("steering single tasks");
        if (indices.isEmpty()
                || indices.size() > MOST_TASKS_NAMED
                || indices.stream().anyMatch(index -> index < 0 || index >= Limits.TASKS)) {
            throw new InvalidArgumentException(
                    "name 1 to " + Text.count(MOST_TASKS_NAMED, "task") + " by their indices, which count from 0");
        }
        boolean applied = true;
        IndexSet all = IndexSet.of(indices);
        for (IndexSet left = all; !left.isEmpty(); ) {
            IndexSet lower = left.minus(
                    IndexSet.range(left.last() / TaskResult.BUCKET_TASKS * TaskResult.BUCKET_TASKS, Limits.TASKS));
            try {
                applied &= send(record, request.of(record.number(), left.minus(lower), !lower.isEmpty()))
                        .applied();
            } catch (RefusedException e) {
                throw left.equals(all)
                        ? e
                        : new RefusedException(
                                e.getMessage() + " (for the tasks above " + left.last() + " it has been done)", e);
            }
            left = lower;
        }
        return new RequestResult(record.id(), applied);
    }

    /** Changes keys of a live job, in one phase or else in all. */
    public RequestResult set(String job, @Nullable String phase, Map<String, String> keys) {
        Settings settings = SettingsReader.read(keys);
        JobRecord record = find(job);
        new ClusterFormat(tree).requireUpgraded("changing a live job");
        return send(record, new Request.Adjust(record.number(), phase, settings));
    }

    public ScheduleRuns scheduleRuns() {
        return new ScheduleRuns(tree, by.get());
    }

    public RequestResult cancel(String job) {
        return send(job, Request.Cancel::new);
    }

    public RequestResult pause(String job) {
        return send(job, Request.Pause::new);
    }

    public RequestResult resume(String job) {
        return send(job, Request.Resume::new);
    }

    public RequestResult delete(String job) {
        return send(job, Request.Delete::new);
    }

    /**
     * Runs what did not succeed or has lost its artifacts, and every later phase.
     *
     * @param corrected the job's new file, if it has one
     * @param force whether tasks with {@code on_lost: fail} may run again
     */
    public RequestResult retry(String job, @Nullable Submission corrected, boolean force) {
        JobRecord record = find(job);
        if (corrected == null) {
            return retry(record, new Request.Retry(record.number(), null, force));
        }
        return new Bundles(tree)
                .uploadFor(
                        corrected,
                        newBundleToken(),
                        shipper,
                        bundle -> retry(record, new Request.Retry(record.number(), bundle, force)));
    }

    private RequestResult retry(JobRecord job, Request.Retry request) {
        LostArtifacts.Found lost = lostArtifacts.apply(job);
        if (lost.lacksUploads() && request.corrected() == null) {
            throw new RefusedException("no agent that is running has the files that were sent with " + job.id()
                    + "; start one that does, or send them again with --file FILE");
        }
        if (!lost.requests().isEmpty()) {
            RequestRefusal.afterRevoking(lost.requests(), request, job, new StoredArchive(tree))
                    .ifPresent(refusal -> {
                        throw new RefusedException(refusal);
                    });
            for (Request.Revoke revocation : lost.requests()) {
                if (!send(job, revocation).applied()) {
                    throw new RefusedException(
                            "some artifacts of " + job.id()
                                    + " are lost, and no coordinator is running to have them made again; start an agent, and retry");
                }
            }
            lost.tasksByPhase()
                    .forEach((phase, tasks) -> notes.accept("the artifacts of " + Text.count(tasks, "task")
                            + " of phase " + phase + " are lost, and will be made again"));
        }
        return send(job, request);
    }

    /** The parameters that a job was given with {@code -p}; none if there is no such job. */
    public Map<String, String> givenParams(String job) {
        tree.sync();
        return new Jobs(tree)
                .find(job)
                .map(record -> new Bundles(tree).spec(record.header().bundle().token()))
                .map(JobSpec::givenParams)
                .orElse(Map.of());
    }

    /**
     * Asks the next coordinator to end the jobs that an earlier local run left unfinished, before it starts any task.
     */
    public void abandonUnfinished() {
        sendToUnfinished(Request.Abandon::new);
    }

    /** Cancels every job that has not ended, without waiting. */
    public void cancelUnfinished() {
        sendToUnfinished(Request.Cancel::new);
    }

    private void sendToUnfinished(Function<Long, Request> request) {
        new Jobs(tree)
                .newestFirst()
                .filter(job -> !job.state().finished())
                .forEach(job ->
                        new Inbox(tree).send(request.apply(job.number()), RequestToken.of(newToken(), by.get())));
    }

    /** Waits until a coordinator has carried out every request. */
    public void awaitEmptyInbox() throws InterruptedException {
        try (WatchedValue<List<String>> inbox =
                new WatchedValue<>(tree, List.of(Layout.INBOX), () -> tree.children(Layout.INBOX))) {
            inbox.until(List::isEmpty, WatchedValue.FOREVER);
        }
    }

    public void drain(String worker) {
        tree.sync();
        new Workers(tree).drain(worker);
    }

    public void undrain(String worker) {
        tree.sync();
        new Workers(tree).undrain(worker);
    }

    /** See {@link Workers#declareLost}. */
    public LostWorker declareLost(String worker) {
        tree.sync();
        return new LostWorker(worker, new Workers(tree).declareLost(worker));
    }

    public void addSchedule(Submission submission) {
        tree.sync();
        new Schedules(tree).add(submission, newBundleToken(), shipper, System.currentTimeMillis());
    }

    public void pauseSchedule(String name) {
        tree.sync();
        new Schedules(tree).setPaused(name, true, System.currentTimeMillis());
    }

    public void resumeSchedule(String name) {
        tree.sync();
        new Schedules(tree).setPaused(name, false, System.currentTimeMillis());
    }

    public void removeSchedule(String name) {
        tree.sync();
        new Schedules(tree).remove(name);
    }

    private JobRecord find(String job) {
        return JobLookup.find(tree, job);
    }

    private RequestResult send(String job, Function<Long, Request> request) {
        JobRecord record = find(job);
        return send(record, request.apply(record.number()));
    }

    /**
     * Sends a request and waits for the coordinator, if there is one, so that the user's next command sees the change.
     * The request is checked here and again by the coordinator, since the job may change in between.
     */
    private RequestResult send(JobRecord job, Request request) {
        Optional<String> refusal =
                job.isStandIn() ? Optional.empty() : RequestRefusal.of(request, job, new StoredArchive(tree));
        if (refusal.isPresent()) {
            throw new RefusedException(refusal.get());
        }
        Inbox inbox = new Inbox(tree);
        String token = RequestToken.of(newToken(), by.get());
        try {
            return resultOf(job, awaitRemoval(inbox.sendExpectingReply(request, token)), token);
        } finally {
            inbox.discardReply(token);
        }
    }

    private RequestResult resultOf(JobRecord job, boolean handled, String token) {
        Optional<String> refusal = Optional.empty();
        try {
            refusal = new Inbox(tree).refusal(token);
        } catch (UnreachableException e) {
            // A request that no coordinator has handled yet is reported as pending, even during an outage.
            if (handled) {
                throw e;
            }
        }
        if (refusal.isPresent()) {
            throw new Jobs(tree).read(job.number()).isEmpty()
                    ? new NoSuchJobException(job.id())
                    : new RefusedException(refusal.get());
        }
        return new RequestResult(job.id(), handled);
    }

    private boolean awaitRemoval(String request) {
        Duration timeout = tree.children(Layout.ELECTION).isEmpty() ? Duration.ZERO : COORDINATOR_TIMEOUT;
        try (WatchedValue<Boolean> gone = new WatchedValue<>(
                tree, List.of(request), () -> tree.read(request).isEmpty())) {
            return gone.until(Boolean::booleanValue, timeout);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private static String newToken() {
        return UUID.randomUUID().toString();
    }

    /** It starts with the time, by which an upload finds the latest ones before it. */
    private static String newBundleToken() {
        return System.currentTimeMillis() + "-" + newToken();
    }
}
