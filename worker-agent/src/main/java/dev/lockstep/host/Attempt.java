package dev.lockstep.host;

import dev.lockstep.artifacts.FileMover;
import dev.lockstep.blobs.StoreFullException;
import dev.lockstep.host.capacity.AttemptQueue;
import dev.lockstep.host.capacity.HostHealth;
import dev.lockstep.job.definition.Command;
import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.ResourceLimits;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.definition.Task;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.GangStart;
import dev.lockstep.job.protocol.OfferId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.process.Child;
import dev.lockstep.process.ChildTerms;
import dev.lockstep.process.LeaseExpiredException;
import dev.lockstep.process.Supervisor;
import dev.lockstep.process.launch.ProcessSpec;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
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
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one attempt of a task on one thread. Other threads only use its {@link #control} and {@link #answerBarrier}. */
final class Attempt {
    private static final Logger LOG = LoggerFactory.getLogger(Attempt.class);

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
    private final AttemptControl control = new AttemptControl();
    private final AttemptReport report;
    private volatile @Nullable BarrierPort barrier;

    private long startedAtNanos;
    private boolean started;
    private boolean ranAlone = true;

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
        this.report = new AttemptReport(id, shared.events());
    }

    AttemptControl control() {
        return control;
    }

    void answerBarrier(@Nullable String failure) {
        BarrierPort port = barrier;
        if (port != null) {
            port.answer(failure);
        }
    }

    /** Runs the attempt until all its processes have ended. Returns nothing if the host could not start it. */
    Optional<Outcome> run() {
        report.onDequeued();
        startedAtNanos = System.nanoTime();
        try {
            if (gang != null && gang.port() == ProcessHost.NO_PORT) {
                return notStarted("the worker of the gang's first member could get no port");
            }
            if (preparation instanceof Preparation.Ready ready) {
                return runWithFiles(ready);
            }
            return endedAs(AttemptEnd.failed(null, ((Preparation.Failed) preparation).reason()));
        } catch (TaskFailureException e) {
            // If the agent is out of file descriptors, an unreadable file such as a secret is not the job's fault.
            return shared.supervisor().headroom().isOutOfFiles()
                    ? onHostFailure(e)
                    : endedAs(AttemptEnd.failed(null, String.valueOf(e.getMessage())));
        } catch (StoreFullException e) {
            // Another worker may have room, and this one may have enough for other tasks.
            return endedAs(AttemptEnd.lost("its worker cannot fetch its files: " + e.getMessage(), false));
        } catch (IOException | UncheckedIOException | OutOfMemoryError e) {
            return onHostFailure(e);
        } catch (CancellationException e) {
            return endedAs(endOfTransfer());
        } catch (LeaseExpiredException e) {
            return Optional.empty();
        } catch (RuntimeException | Error e) {
            LOG.error(
                    "task {} of job {} broke its worker's thread",
                    id.index(),
                    context.job().number(),
                    e);
            String reason = "the worker failed to run it: " + e;
            return endedAs(started ? AttemptEnd.lost(reason, false) : AttemptEnd.failed(null, reason));
        }
    }

    private Optional<Outcome> onHostFailure(Throwable failure) {
        String reason = shared.hostFaults().diagnose(failure);
        return started ? endedAs(shared.hostFaults().lose(id, reason, ranAlone)) : notStarted(reason);
    }

    /**
     * The result of an attempt that the host could not start. It is empty, so that the task is handed back, except in a
     * gang: the other members have started, so the attempt is lost and the whole gang restarts.
     */
    Optional<Outcome> notStarted(String reason) {
        return gang == null ? Optional.empty() : endedAs(AttemptEnd.lost("it could not start: " + reason, true));
    }

    /** A transfer is cancelled when the attempt is stopped, or when its host is closed. */
    private AttemptEnd endOfTransfer() {
        return control.end().orElse(AttemptEnd.lost("its worker stopped while it moved files", true));
    }

    private Optional<Outcome> runWithFiles(Preparation.Ready ready)
            throws IOException, TaskFailureException, LeaseExpiredException {
        ReadyPhase phase = ready.phase();
        AttemptFiles stored =
                new AttemptFiles(shared, ready, context, id.index(), control.stopped(), report::showTransfer);
        Task task = stored.task();
        report.setLabel(task.label());
        if (control.end().isPresent()) {
            return control.end().flatMap(this::endedAs);
        }
        Command command = Shebang.resolve(task.command());
        try (PrivateFiles privateFiles = copyFiles(phase, command)) {
            Task fetched = stored.fetch(task, privateFiles);
            if (phase.spec().artifacts()) {
                privateFiles.makeArtifactsFolder(shared.scratch().newPath("artifacts"), shared.background());
            }
            // Fetching and copying can take long.
            return control.end().isPresent()
                    ? control.end().flatMap(this::endedAs)
                    : runWithGpus(new Prepared(phase, fetched, command, privateFiles, stored));
        } catch (UnreachableException | FencedException e) {
            return started
                    ? endedAs(AttemptEnd.lost("its worker lost ZooKeeper before it could store its artifacts", true))
                    : notStarted(
                            shared.health().reportFetchFailure(context.job().id(), e));
        }
    }

    private PrivateFiles copyFiles(ReadyPhase phase, Command command) throws IOException, TaskFailureException {
        try {
            return phase.files().copyFor(command, shared.partners().of(context, offer, id.index()));
        } catch (RefusedException e) {
            throw new TaskFailureException("cannot read its partner's output: " + e.getMessage());
        }
    }

    /** A task whose files are in place. */
    private record Prepared(ReadyPhase phase, Task task, Command command, PrivateFiles files, AttemptFiles stored) {}

    private Optional<Outcome> runWithGpus(Prepared prepared)
            throws IOException, TaskFailureException, LeaseExpiredException {
        prepared.phase().warnings().forEach(report::warn);
        long wanted = prepared.phase().spec().placement().resources().amount(Resources.GPU);
        List<String> gpus = shared.gpus().take(wanted).orElse(null);
        if (gpus == null) {
            return Optional.empty();
        }
        try (BarrierPort port = gang == null ? null : new BarrierPort(gang.port())) {
            barrier = port;
            return Optional.of(execute(prepared, gpus));
        } finally {
            shared.gpus().release(gpus);
        }
    }

    private Outcome execute(Prepared prepared, List<String> gpus)
            throws IOException, TaskFailureException, LeaseExpiredException {
        Machine.State machine = shared.machine();
        ReadyPhase phase = prepared.phase();
        Secrets secrets =
                Secrets.read(phase.spec().secrets(), machine.settings().secretsFolder());
        machine.config().flush();
        TaskFiles files = shared.scratch().take();
        try {
            ProcessSpec process = new Invocation(machine, phase, context, id, prepared.task())
                    .withGpus(gpus)
                    .inGang(gang, barrier)
                    .toProcess(prepared.command(), files, prepared.files(), secrets);
            TaskLog log = new TaskLog(phase.log().open(context, id));
            AttemptEnd commandEnd = runCommand(phase, process, log, secrets, files.watchProgress(secrets));
            AttemptEnd end = shared.hostFaults().review(commandEnd, log.failure(), id, startedAtNanos, ranAlone);
            if (end.kind() != Outcome.Kind.SUCCEEDED) {
                return report.outcome(end, log);
            }
            try {
                Duration ranFor = Duration.ofNanos(System.nanoTime() - startedAtNanos);
                Outcome success = prepared.stored().keep(report.outcome(end, log), prepared.files(), ranFor);
                return shared.outputs().collect(success, id, files, secrets);
            } catch (TaskFailureException e) {
                return report.outcome(AttemptEnd.failed(null, String.valueOf(e.getMessage())), log);
            }
        } finally {
            shared.scratch().release(files);
        }
    }

    private AttemptEnd runCommand(
            ReadyPhase phase, ProcessSpec process, TaskLog log, Secrets secrets, ProgressFile progress)
            throws IOException, LeaseExpiredException {
        FailurePolicy policy = phase.spec().failure();
        ResourceLimits limits = Objects.requireNonNullElse(phase.spec().limits(), ResourceLimits.NONE);
        if (limits.cpuPercent() > 0 && !shared.supervisor().limitsCpu()) {
            report.warn(
                    "limits.cpu is not enforced, because its worker has no delegated cgroup with the cpu controller");
        }
        try (OutputStream masked = secrets.masking(log)) {
            Child child = shared.supervisor()
                    .start(process, new ChildTerms(policy.lingerOrDefault(), policy.killGrace(), limits));
            started = true;
            try {
                control.onStarted(child, policy.killGrace());
                report.publish();
                serveBarrier();
                phase.warnings().forEach(log::note);
                CommandWatch watch = new CommandWatch(child, policy, control, report);
                AttemptEnd end = watch.await(
                        masked,
                        progress,
                        () -> ranAlone = ranAlone && shared.queue().running() == 1);
                watch.warnOfLeftovers(log);
                return end;
            } catch (IOException | RuntimeException | Error e) {
                child.kill();
                throw e;
            }
        }
    }

    private void serveBarrier() {
        BarrierPort port = barrier;
        if (port != null) {
            shared.background().execute(() -> port.serve(() -> shared.events().onBarrier(id)));
        }
    }

    private Optional<Outcome> endedAs(AttemptEnd end) {
        return Optional.of(report.outcome(end, null));
    }
}
