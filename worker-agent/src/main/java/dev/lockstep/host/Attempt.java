package dev.lockstep.host;

import com.google.common.io.CountingOutputStream;
import dev.lockstep.agent.Host;
import dev.lockstep.job.AttemptId;
import dev.lockstep.job.FailurePolicy;
import dev.lockstep.job.GangStart;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.PhaseContext;
import dev.lockstep.job.Progress;
import dev.lockstep.job.Resources;
import dev.lockstep.job.RunningTask;
import dev.lockstep.job.Task;
import dev.lockstep.job.Text;
import dev.lockstep.process.Child;
import dev.lockstep.process.Exit;
import dev.lockstep.process.LapsedException;
import dev.lockstep.process.ProcessSpec;
import dev.lockstep.process.Supervisor;
import dev.lockstep.workspace.ProgressFile;
import dev.lockstep.workspace.ReadyPhase;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.Secrets;
import dev.lockstep.workspace.TaskFault;
import dev.lockstep.workspace.TaskFiles;
import dev.lockstep.workspace.TaskLog;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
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

    /** What all attempts of a host share. */
    record Tools(
            Machine.Parts machine,
            Supervisor supervisor,
            Scratch scratch,
            OutputCollector outputs,
            Gpus gpus,
            Trouble trouble,
            Host.Events events,
            Executor chores) {}

    private final Tools tools;
    private final Preparation preparation;
    private final PhaseContext context;
    private final AttemptId id;
    private final @Nullable GangStart gang;
    private final CompletableFuture<Verdict> stopped = new CompletableFuture<>();
    private volatile @Nullable BarrierPort barrier;
    private RunningTask running;

    Attempt(Tools tools, Preparation preparation, PhaseContext context, AttemptId id, @Nullable GangStart gang) {
        this.tools = tools;
        this.preparation = preparation;
        this.context = context;
        this.id = id;
        this.gang = gang;
        this.running = describe(null, System.currentTimeMillis(), null);
    }

    /** The first verdict stands. */
    void stop(Verdict verdict) {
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
        try {
            if (preparation instanceof Preparation.Ready ready) {
                return withGpus(ready.phase());
            }
            throw new TaskFault(((Preparation.Failed) preparation).reason());
        } catch (TaskFault e) {
            return Optional.of(outcome(Verdict.failed(null, String.valueOf(e.getMessage())), null));
        } catch (IOException e) {
            IOException disk = tools.machine().disk().probe();
            tools.trouble().report(disk == null ? "cannot start tasks: " + e : Trouble.describeDisk(disk));
            return Optional.empty();
        } catch (LapsedException e) {
            return Optional.empty();
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.error(
                    "task {} of job {} broke its worker's thread",
                    id.index(),
                    context.job().number(),
                    e);
            return Optional.of(outcome(Verdict.failed(null, "the worker failed to run it: " + e), null));
        }
    }

    private Optional<Outcome> withGpus(ReadyPhase phase) throws IOException, TaskFault, LapsedException {
        Task task = phase.spec().task(id.index(), phase.items());
        String label = task.label() == null ? null : Text.abbreviate(task.label(), RunningTask.LABEL_CHARACTERS);
        running = describe(label, running.startedAt(), null);
        if (stopped.isDone()) {
            return Optional.of(outcome(stopped.join(), null));
        }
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
            throws IOException, TaskFault, LapsedException {
        Machine.Parts machine = tools.machine();
        Secrets secrets =
                Secrets.read(phase.spec().secrets(), machine.settings().secretsFolder());
        machine.config().flush();
        TaskFiles files = tools.scratch().take();
        try {
            BarrierPort port = barrier;
            ProcessSpec process = new Invocation(machine, phase, context, id, task)
                    .withGpus(gpus)
                    .inGang(gang, port)
                    .toProcess(files, secrets);
            Child child =
                    tools.supervisor().start(process, phase.spec().failure().killGrace());
            tools.events().onRunning(id, running);
            if (port != null) {
                tools.chores().execute(() -> port.serve(() -> tools.events().onBarrier(id)));
            }
            TaskLog log = new TaskLog(phase.log().open(context, id));
            Verdict verdict;
            try (OutputStream masked = secrets.masking(log)) {
                verdict = supervise(child, phase.spec().failure(), masked, files.watchProgress(secrets));
            }
            return conclude(verdict, log, files, secrets);
        } finally {
            tools.scratch().release(files);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private Verdict supervise(Child child, FailurePolicy policy, OutputStream log, ProgressFile progress)
            throws IOException {
        stopped.thenRun(() -> child.stop(policy.killGrace()));
        Timeouts timeouts = new Timeouts(policy, System.nanoTime());
        CountingOutputStream counted = new CountingOutputStream(log);
        while (true) {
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
            timeouts.expired(System.nanoTime()).ifPresent(this::stop);
        }
    }

    private static Verdict verdictOf(Exit exit) {
        if (exit.lost()) {
            return Verdict.lost(exit.reason());
        }
        return exit.code() == 0 ? Verdict.SUCCESS : Verdict.failed(exit.code(), exit.reason());
    }

    /** On a full disk neither a failure nor a success can be believed: the task's writes may have gone nowhere. */
    private Outcome conclude(Verdict verdict, TaskLog log, TaskFiles files, Secrets secrets) throws IOException {
        IOException disk = log.failure() == null ? tools.machine().disk().check() : log.failure();
        if (disk != null) {
            tools.trouble().ofDisk(disk);
            return outcome(verdict.judgesTask() ? Verdict.lost(Trouble.describeDisk(disk)) : verdict, log);
        }
        if (verdict.kind() != Outcome.Kind.SUCCEEDED) {
            return outcome(verdict, log);
        }
        try {
            Outcome success = new Outcome(running, verdict.kind(), System.currentTimeMillis(), null, null);
            return tools.outputs().collect(success, id, files, secrets);
        } catch (TaskFault e) {
            return outcome(Verdict.failed(null, String.valueOf(e.getMessage())), log);
        }
    }

    private Outcome outcome(Verdict verdict, @Nullable TaskLog log) {
        Outcome.Failure failure =
                new Outcome.Failure(verdict.exitCode(), verdict.reason(), log == null ? null : log.lastLines());
        return new Outcome(running, verdict.kind(), System.currentTimeMillis(), failure, null);
    }

    private RunningTask describe(@Nullable String label, long startedAt, @Nullable Progress progress) {
        return new RunningTask(id.index(), id.attempt(), label, startedAt, progress);
    }
}
