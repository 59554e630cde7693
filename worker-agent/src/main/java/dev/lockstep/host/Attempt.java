package dev.lockstep.host;

import com.google.common.collect.Iterables;
import com.google.common.io.CountingOutputStream;
import dev.lockstep.artifacts.FileMover;
import dev.lockstep.blobs.StoreFullException;
import dev.lockstep.host.capacity.AttemptQueue;
import dev.lockstep.host.capacity.HostHealth;
import dev.lockstep.job.definition.Command;
import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.definition.Task;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.GangStart;
import dev.lockstep.job.protocol.OfferId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.Progress;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.process.Child;
import dev.lockstep.process.LeaseExpiredException;
import dev.lockstep.process.Supervisor;
import dev.lockstep.process.launch.Exit;
import dev.lockstep.process.launch.ProcessSpec;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import dev.lockstep.worker.Host;
import dev.lockstep.workspace.PrivateFiles;
import dev.lockstep.workspace.ProgressFile;
import dev.lockstep.workspace.ReadyPhase;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.Secrets;
import dev.lockstep.workspace.TaskFailureException;
import dev.lockstep.workspace.TaskFiles;
import dev.lockstep.workspace.TaskLog;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one attempt of a task on one thread. Other threads only call {@link #stop} and {@link #answerBarrier}. */
final class Attempt {
    private static final Logger LOG = LoggerFactory.getLogger(Attempt.class);
    private static final Duration PROGRESS_INTERVAL = Duration.ofMillis(200);
    private static final int MAX_LEFTOVERS_LISTED = 5;

    /** The objects that all attempts on a host share. */
    record Shared(
            Machine.State machine,
            Supervisor supervisor,
            Scratch scratch,
            OutputCollector outputs,
            PartnerOutputs partners,
            FileMover files,
            Gpus gpus,
            HostHealth health,
            AttemptQueue queue,
            HostFaults hostFaults,
            Host.Events events,
            Executor background) {}

    private final Shared shared;
    private final Preparation preparation;
    private final PhaseContext context;
    private final OfferId offer;
    private final AttemptId id;
    private final @Nullable GangStart gang;
    private final CompletableFuture<AttemptEnd> stopped = new CompletableFuture<>();
    private volatile @Nullable BarrierPort barrier;
    private final List<String> warnings = new ArrayList<>();
    private RunningTask running;
    private long startedAtNanos;
    private boolean started;
    private boolean ranAlone = true;
    private boolean lingerCutShort;

    Attempt(
            Shared shared,
            Preparation preparation,
            PhaseContext context,
            OfferId offer,
            AttemptId id,
            @Nullable GangStart gang) {
        this.shared = shared;
        this.preparation = preparation;
        this.context = context;
        this.offer = offer;
        this.id = id;
        this.gang = gang;
        this.running = runningTask(null, System.currentTimeMillis(), null);
    }

    /** Stops the attempt, so that it ends this way. Only the first call has an effect. */
    void stop(AttemptEnd end) {
        stopped.complete(end);
    }

    void answerBarrier(@Nullable String failure) {
        BarrierPort port = barrier;
        if (port != null) {
            port.answer(failure);
        }
    }

    /** Runs the attempt until all its processes have ended. Returns nothing if the host could not start it. */
    Optional<Outcome> run() {
        running = runningTask(null, System.currentTimeMillis(), null);
        startedAtNanos = System.nanoTime();
        try {
            if (gang != null && gang.port() == ProcessHost.NO_PORT) {
                return notStarted("the worker of the gang's first member could get no port");
            }
            if (preparation instanceof Preparation.Ready ready) {
                return runWithFiles(ready);
            }
            return Optional.of(outcome(AttemptEnd.failed(null, ((Preparation.Failed) preparation).reason()), null));
        } catch (TaskFailureException e) {
            // If the agent is out of file descriptors, an unreadable file such as a secret is not the job's fault.
            return shared.supervisor().headroom().isOutOfFiles()
                    ? onHostFailure(e)
                    : Optional.of(outcome(AttemptEnd.failed(null, String.valueOf(e.getMessage())), null));
        } catch (StoreFullException e) {
            // Another worker may have room, and this one may have enough for other tasks.
            return Optional.of(
                    outcome(AttemptEnd.lost("its worker cannot fetch its files: " + e.getMessage(), false), null));
        } catch (IOException | UncheckedIOException | OutOfMemoryError e) {
            return onHostFailure(e);
        } catch (CancellationException e) {
            return Optional.of(outcome(endOfTransfer(), null));
        } catch (LeaseExpiredException e) {
            return Optional.empty();
        } catch (RuntimeException | Error e) {
            LOG.error(
                    "task {} of job {} broke its worker's thread",
                    id.index(),
                    context.job().number(),
                    e);
            String reason = "the worker failed to run it: " + e;
            return Optional.of(
                    outcome(started ? AttemptEnd.lost(reason, false) : AttemptEnd.failed(null, reason), null));
        }
    }

    private Optional<Outcome> onHostFailure(Throwable failure) {
        String reason = shared.hostFaults().diagnose(failure);
        return started
                ? Optional.of(outcome(shared.hostFaults().lose(id, reason, ranAlone), null))
                : notStarted(reason);
    }

    /**
     * The result of an attempt that the host could not start. It is empty, so that the task is handed back, except in a
     * gang: the other members have started, so the attempt is lost and the whole gang restarts.
     */
    Optional<Outcome> notStarted(String reason) {
        return gang == null
                ? Optional.empty()
                : Optional.of(outcome(AttemptEnd.lost("it could not start: " + reason, true), null));
    }

    /** A transfer is cancelled when the attempt is stopped, or when its host is closed. */
    private AttemptEnd endOfTransfer() {
        return stopped.getNow(AttemptEnd.lost("its worker stopped while it moved files", true));
    }

    private Optional<Outcome> runWithFiles(Preparation.Ready ready)
            throws IOException, TaskFailureException, LeaseExpiredException {
        ReadyPhase phase = ready.phase();
        AttemptFiles stored = new AttemptFiles(shared, ready, context, id.index(), stopped, this::showTransfer);
        Task task = stored.task();
        String label = task.label() == null ? null : Text.abbreviate(task.label(), RunningTask.LABEL_CHARACTERS);
        running = runningTask(label, running.startedAt(), null);
        if (stopped.isDone()) {
            return Optional.of(outcome(stopped.join(), null));
        }
        Command command = Shebang.resolve(task.command());
        try (PrivateFiles privateFiles = copyFiles(phase, command)) {
            Task fetched = stored.fetch(task, privateFiles);
            if (phase.spec().artifacts()) {
                privateFiles.makeArtifactsFolder(shared.scratch().newPath("artifacts"), shared.background());
            }
            // Fetching and copying can take long.
            return stopped.isDone()
                    ? Optional.of(outcome(stopped.join(), null))
                    : runWithGpus(phase, fetched, command, privateFiles, stored);
        } catch (UnreachableException | FencedException e) {
            if (started) {
                return Optional.of(outcome(
                        AttemptEnd.lost("its worker lost ZooKeeper before it could store its artifacts", true), null));
            }
            return notStarted(shared.health().reportFetchFailure(context.job().id(), e));
        }
    }

    private PrivateFiles copyFiles(ReadyPhase phase, Command command) throws IOException, TaskFailureException {
        try {
            return phase.files().copyFor(command, shared.partners().of(context, offer, id.index()));
        } catch (RefusedException e) {
            throw new TaskFailureException("cannot read its partner's output: " + e.getMessage());
        }
    }

    /** It is not kept as the attempt's own progress, which is what its command reports. */
    private void showTransfer(Progress transfer) {
        shared.events().onRunning(id, running.withProgress(transfer));
    }

    private Optional<Outcome> runWithGpus(
            ReadyPhase phase, Task task, Command command, PrivateFiles privateFiles, AttemptFiles stored)
            throws IOException, TaskFailureException, LeaseExpiredException {
        warnings.addAll(phase.warnings());
        long wanted = phase.spec().placement().resources().amount(Resources.GPU);
        List<String> gpus = shared.gpus().take(wanted).orElse(null);
        if (gpus == null) {
            return Optional.empty();
        }
        try (BarrierPort port = gang == null ? null : new BarrierPort(gang.port())) {
            barrier = port;
            return Optional.of(execute(phase, task, command, privateFiles, stored, gpus));
        } finally {
            shared.gpus().release(gpus);
        }
    }

    private Outcome execute(
            ReadyPhase phase,
            Task task,
            Command command,
            PrivateFiles privateFiles,
            AttemptFiles stored,
            List<String> gpus)
            throws IOException, TaskFailureException, LeaseExpiredException {
        Machine.State machine = shared.machine();
        Secrets secrets =
                Secrets.read(phase.spec().secrets(), machine.settings().secretsFolder());
        machine.config().flush();
        TaskFiles files = shared.scratch().take();
        try {
            BarrierPort port = barrier;
            ProcessSpec process = new Invocation(machine, phase, context, id, task)
                    .withGpus(gpus)
                    .inGang(gang, port)
                    .toProcess(command, files, privateFiles, secrets);
            FailurePolicy policy = phase.spec().failure();
            TaskLog log = new TaskLog(phase.log().open(context, id));
            AttemptEnd end;
            try (OutputStream masked = secrets.masking(log)) {
                Child child = shared.supervisor().start(process, policy.lingerOrDefault(), policy.killGrace());
                started = true;
                try {
                    reportStarted(port);
                    phase.warnings().forEach(log::note);
                    end = supervise(child, policy, masked, files.watchProgress(secrets));
                } catch (IOException | RuntimeException | Error e) {
                    child.kill();
                    throw e;
                }
                warnOfLeftovers(child.stoppedLeftovers(), policy, log);
            }
            return toOutcome(
                    end,
                    log,
                    success ->
                            shared.outputs().collect(withArtifacts(success, privateFiles, stored), id, files, secrets));
        } finally {
            shared.scratch().release(files);
        }
    }

    private void reportStarted(@Nullable BarrierPort port) {
        shared.events().onRunning(id, running);
        if (port != null) {
            shared.background().execute(() -> port.serve(() -> shared.events().onBarrier(id)));
        }
    }

    private void warnOfLeftovers(List<String> leftovers, FailurePolicy policy, TaskLog log) {
        if (leftovers.isEmpty()) {
            return;
        }
        String when =
                lingerCutShort ? "at its timeout" : "after a linger of " + Text.duration(policy.lingerOrDefault());
        String warning = "the command left processes running, which were stopped " + when;
        warnings.add(warning + "; their work may be cut short");
        log.noteAtEnd(
                warning + ": " + Text.printable(String.join(", ", Iterables.limit(leftovers, MAX_LEFTOVERS_LISTED)))
                        + (leftovers.size() > MAX_LEFTOVERS_LISTED ? " and more" : "")
                        + ". End the command with `wait`, or give them longer with `"
                        + (lingerCutShort ? "timeout" : "linger") + "`");
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private AttemptEnd supervise(Child child, FailurePolicy policy, OutputStream log, ProgressFile progress)
            throws IOException {
        stopped.thenRun(() -> child.stop(policy.killGrace()));
        Timeouts timeouts = new Timeouts(policy, System.nanoTime());
        CountingOutputStream counted = new CountingOutputStream(log);
        while (true) {
            ranAlone = ranAlone && shared.queue().running() == 1;
            long printed = counted.getCount();
            Exit exit = child.await(timeouts.nextCheck(System.nanoTime(), PROGRESS_INTERVAL), counted)
                    .orElse(null);
            Progress reported = progress.read();
            boolean advanced = !Objects.equals(reported, running.progress());
            running = advanced ? runningTask(running.label(), running.startedAt(), reported) : running;
            if (exit != null) {
                return stopped.isDone() ? stopped.join() : endOf(exit);
            }
            if (advanced) {
                shared.events().onRunning(id, running);
            }
            if (advanced || counted.getCount() > printed) {
                timeouts.onActivity(System.nanoTime());
            }
            timeouts.expired(System.nanoTime()).ifPresent(end -> onTimeout(child, end));
        }
    }

    /**
     * Stops the attempt. If the command itself ended in time it keeps its exit code, and only its leftovers are
     * stopped.
     */
    private void onTimeout(Child child, AttemptEnd end) {
        boolean lingering = child.stoppedLeftovers().isEmpty();
        if (child.endLinger()) {
            lingerCutShort |= lingering;
        } else {
            stop(end);
        }
    }

    private static AttemptEnd endOf(Exit exit) {
        if (exit.lost()) {
            return AttemptEnd.lost(exit.reason(), false);
        }
        return exit.code() == 0 ? AttemptEnd.SUCCESS : AttemptEnd.failed(exit.code(), exit.reason());
    }

    /** Adds what a successful command has left to its outcome. */
    private interface Collector {
        Outcome addTo(Outcome success) throws IOException, TaskFailureException;
    }

    private Outcome withArtifacts(Outcome success, PrivateFiles files, AttemptFiles stored)
            throws IOException, TaskFailureException {
        Optional<Path> folder = files.artifacts();
        return folder.isEmpty()
                ? success
                : stored.keep(success, folder.get(), Duration.ofNanos(System.nanoTime() - startedAtNanos))
                        .withEndedAt(System.currentTimeMillis());
    }

    private Outcome toOutcome(AttemptEnd processEnd, TaskLog log, Collector collector) throws IOException {
        AttemptEnd end = shared.hostFaults().review(processEnd, log.failure(), id, startedAtNanos, ranAlone);
        if (end.kind() != Outcome.Kind.SUCCEEDED) {
            return outcome(end, log);
        }
        try {
            Outcome success = withWarnings(new Outcome(running, end.kind(), System.currentTimeMillis(), null, null));
            return collector.addTo(success);
        } catch (TaskFailureException e) {
            return outcome(AttemptEnd.failed(null, String.valueOf(e.getMessage())), log);
        }
    }

    private Outcome outcome(AttemptEnd end, @Nullable TaskLog log) {
        Outcome.Failure failure = new Outcome.Failure(
                end.exitCode(), end.reason(), log == null ? null : log.lastLines(), end.blameless());
        return withWarnings(new Outcome(running, end.kind(), System.currentTimeMillis(), failure, null));
    }

    private Outcome withWarnings(Outcome outcome) {
        Outcome warned = outcome;
        for (String warning : warnings) {
            warned = warned.withWarning(warning);
        }
        return warned;
    }

    private RunningTask runningTask(@Nullable String label, long startedAt, @Nullable Progress progress) {
        return new RunningTask(id.index(), id.attempt(), label, startedAt, progress);
    }
}
