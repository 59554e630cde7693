package dev.lockstep.host;

import com.google.common.collect.Iterables;
import com.google.common.io.CountingOutputStream;
import dev.lockstep.agent.Host;
import dev.lockstep.host.capacity.AttemptQueue;
import dev.lockstep.host.capacity.HostHealth;
import dev.lockstep.job.definition.Command;
import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.definition.Task;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.GangStart;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.Progress;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.process.Child;
import dev.lockstep.process.LeaseExpiredException;
import dev.lockstep.process.Supervisor;
import dev.lockstep.process.launch.Exit;
import dev.lockstep.process.launch.ProcessSpec;
import dev.lockstep.value.Text;
import dev.lockstep.workspace.PrivateFiles;
import dev.lockstep.workspace.ProgressFile;
import dev.lockstep.workspace.ReadyPhase;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.Secrets;
import dev.lockstep.workspace.TaskFault;
import dev.lockstep.workspace.TaskFiles;
import dev.lockstep.workspace.TaskLog;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One attempt, from its start to its outcome, on one thread. Only stops and the barrier's answers come from others. */
final class Attempt {
    private static final Logger LOG = LoggerFactory.getLogger(Attempt.class);
    private static final Duration PROGRESS_INTERVAL = Duration.ofMillis(200);
    private static final int LEFTOVERS_NAMED = 5;

    /** What all attempts of a host share. */
    record Tools(
            Machine.Parts machine,
            Supervisor supervisor,
            Scratch scratch,
            OutputCollector outputs,
            Gpus gpus,
            HostHealth trouble,
            AttemptQueue queue,
            HostFaults hostFaults,
            Host.Events events,
            Executor background) {}

    private final Tools tools;
    private final Preparation preparation;
    private final PhaseContext context;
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

    Attempt(Tools tools, Preparation preparation, PhaseContext context, AttemptId id, @Nullable GangStart gang) {
        this.tools = tools;
        this.preparation = preparation;
        this.context = context;
        this.id = id;
        this.gang = gang;
        this.running = describe(null, System.currentTimeMillis(), null);
    }

    /** The first verdict stands. */
    void stop(AttemptEnd verdict) {
        stopped.complete(verdict);
    }

    void answerBarrier(@Nullable String failure) {
        BarrierPort port = barrier;
        if (port != null) {
            port.answer(failure);
        }
    }

    /** Returns when its processes are gone; with nothing if it did not start, through no fault of its own. */
    Optional<Outcome> run() {
        running = describe(null, System.currentTimeMillis(), null);
        startedAtNanos = System.nanoTime();
        try {
            if (gang != null && gang.port() == ProcessHost.NO_PORT) {
                return notStarted("the worker of the gang's first member could get no port");
            }
            if (preparation instanceof Preparation.Ready ready) {
                return withGpus(ready.phase());
            }
            return Optional.of(outcome(AttemptEnd.failed(null, ((Preparation.Failed) preparation).reason()), null));
        } catch (TaskFault e) {
            // A file that cannot be read, such as a secret, is not the job's fault if no file can be.
            return tools.supervisor().headroom().isOutOfFiles()
                    ? onHostFailure(e)
                    : Optional.of(outcome(AttemptEnd.failed(null, String.valueOf(e.getMessage())), null));
        } catch (IOException | UncheckedIOException | OutOfMemoryError e) {
            return onHostFailure(e);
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
        String reason = tools.hostFaults().explain(failure);
        return started ? Optional.of(outcome(tools.hostFaults().lose(id, reason, ranAlone), null)) : notStarted(reason);
    }

    /** Nothing, so that the task is handed back. A gang has been released by now, and has to start again as a whole. */
    Optional<Outcome> notStarted(String reason) {
        return gang == null
                ? Optional.empty()
                : Optional.of(outcome(AttemptEnd.lost("it could not start: " + reason, true), null));
    }

    private Optional<Outcome> withGpus(ReadyPhase phase) throws IOException, TaskFault, LeaseExpiredException {
        Task task = phase.spec().task(id.index(), phase.items());
        String label = task.label() == null ? null : Text.abbreviate(task.label(), RunningTask.LABEL_CHARACTERS);
        running = describe(label, running.startedAt(), null);
        if (stopped.isDone()) {
            return Optional.of(outcome(stopped.join(), null));
        }
        warnings.addAll(phase.warnings());
        long wanted = phase.spec().placement().resources().amount(Resources.GPU);
        List<String> gpus = tools.gpus().take(wanted).orElse(null);
        if (gpus == null) {
            return Optional.empty();
        }
        try (BarrierPort port = gang == null ? null : new BarrierPort(gang.port())) {
            barrier = port;
            return Optional.of(execute(phase, task, gpus));
        } finally {
            tools.gpus().release(gpus);
        }
    }

    private Outcome execute(ReadyPhase phase, Task task, List<String> gpus)
            throws IOException, TaskFault, LeaseExpiredException {
        Machine.Parts machine = tools.machine();
        Secrets secrets =
                Secrets.read(phase.spec().secrets(), machine.settings().secretsFolder());
        machine.config().flush();
        Command command = Shebang.resolve(task.command());
        TaskFiles files = tools.scratch().take();
        try (PrivateFiles own = phase.files().lend(command)) {
            BarrierPort port = barrier;
            ProcessSpec process = new Invocation(machine, phase, context, id, task)
                    .withGpus(gpus)
                    .inGang(gang, port)
                    .toProcess(command, files, own, secrets);
            FailurePolicy policy = phase.spec().failure();
            TaskLog log = new TaskLog(phase.log().open(context, id));
            AttemptEnd verdict;
            try (OutputStream masked = secrets.masking(log)) {
                Child child = tools.supervisor().start(process, policy.lingerOrDefault(), policy.killGrace());
                started = true;
                try {
                    announce(port);
                    phase.warnings().forEach(log::note);
                    verdict = supervise(child, policy, masked, files.watchProgress(secrets));
                } catch (IOException | RuntimeException | Error e) {
                    child.kill();
                    throw e;
                }
                warnOfLeftovers(child.stoppedLeftovers(), policy, log);
            }
            return conclude(verdict, log, files, secrets);
        } finally {
            tools.scratch().release(files);
        }
    }

    private void announce(@Nullable BarrierPort port) {
        tools.events().onRunning(id, running);
        if (port != null) {
            tools.background().execute(() -> port.serve(() -> tools.events().onBarrier(id)));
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
        log.noteAtEnd(warning + ": " + Text.printable(String.join(", ", Iterables.limit(leftovers, LEFTOVERS_NAMED)))
                + (leftovers.size() > LEFTOVERS_NAMED ? " and more" : "")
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
            ranAlone = ranAlone && tools.queue().running() == 1;
            long printed = counted.getCount();
            Exit exit = child.await(timeouts.nextLook(System.nanoTime(), PROGRESS_INTERVAL), counted)
                    .orElse(null);
            Progress said = progress.read();
            boolean advanced = !Objects.equals(said, running.progress());
            running = advanced ? describe(running.label(), running.startedAt(), said) : running;
            if (exit != null) {
                return stopped.isDone() ? stopped.join() : verdictOf(exit);
            }
            if (advanced) {
                tools.events().onRunning(id, running);
            }
            if (advanced || counted.getCount() > printed) {
                timeouts.onActivity(System.nanoTime());
            }
            timeouts.expired(System.nanoTime()).ifPresent(verdict -> onTimeout(child, verdict));
        }
    }

    /** A command that ended in time keeps its exit code. Only the wait for what it left running ends early. */
    private void onTimeout(Child child, AttemptEnd verdict) {
        boolean lingering = child.stoppedLeftovers().isEmpty();
        if (child.endLinger()) {
            lingerCutShort |= lingering;
        } else {
            stop(verdict);
        }
    }

    private static AttemptEnd verdictOf(Exit exit) {
        if (exit.lost()) {
            return AttemptEnd.lost(exit.reason(), false);
        }
        return exit.code() == 0 ? AttemptEnd.SUCCESS : AttemptEnd.failed(exit.code(), exit.reason());
    }

    private Outcome conclude(AttemptEnd given, TaskLog log, TaskFiles files, Secrets secrets) throws IOException {
        AttemptEnd verdict = tools.hostFaults().review(given, log.failure(), id, startedAtNanos, ranAlone);
        if (verdict.kind() != Outcome.Kind.SUCCEEDED) {
            return outcome(verdict, log);
        }
        try {
            Outcome success =
                    withWarnings(new Outcome(running, verdict.kind(), System.currentTimeMillis(), null, null));
            return tools.outputs().collect(success, id, files, secrets);
        } catch (TaskFault e) {
            return outcome(AttemptEnd.failed(null, String.valueOf(e.getMessage())), log);
        }
    }

    private Outcome outcome(AttemptEnd verdict, @Nullable TaskLog log) {
        Outcome.Failure failure = new Outcome.Failure(
                verdict.exitCode(), verdict.reason(), log == null ? null : log.lastLines(), verdict.blameless());
        return withWarnings(new Outcome(running, verdict.kind(), System.currentTimeMillis(), failure, null));
    }

    private Outcome withWarnings(Outcome outcome) {
        Outcome warned = outcome;
        for (String warning : warnings) {
            warned = warned.withWarning(warning);
        }
        return warned;
    }

    private RunningTask describe(@Nullable String label, long startedAt, @Nullable Progress progress) {
        return new RunningTask(id.index(), id.attempt(), label, startedAt, progress);
    }
}
