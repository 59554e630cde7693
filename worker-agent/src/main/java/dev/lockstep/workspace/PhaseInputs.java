package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Task;
import dev.lockstep.job.definition.TaskTemplate;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Items;
import dev.lockstep.value.SpillBuffer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Iterator;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Downloads what a phase reads: its items, and the results of earlier phases. */
record PhaseInputs(JobSource source, JobSpec job, Scratch scratch) {

    /**
     * Downloads the phase's items. {@code header} must be the job's current one, since a retry may have replaced the
     * bundle that an older context refers to.
     */
    Items items(JobHeader header, PhaseContext context, Runnable onMisread) throws IOException {
        PhaseSpec origin = job.origin(job.phase(context.phase()));
        FanOut fanOut = origin.fanOut();
        RunId run = fanOut instanceof FanOut.ItemsFrom from ? context.sources().get(from.phase()) : null;
        if (run == null && !(fanOut instanceof FanOut.Listed)) {
            return Items.NONE;
        }
        SpillBuffer buffer = new SpillBuffer(() -> scratch.newPath("items"));
        try {
            return run == null ? source.items(header, origin.name(), buffer) : source.items(run, buffer, onMisread);
        } catch (IOException | RuntimeException e) {
            buffer.discard();
            throw e;
        }
    }

    /** Fetches what goes into the folder {@code LOCKSTEP_INPUTS}. The file of a followed phase is left for each attempt to fill. */
    void download(PhaseContext context, FolderTemplate folder) throws IOException {
        PhaseSpec spec = job.phase(context.phase());
        spec.followed().ifPresent(folder::endFile);
        artifactSources(spec).forEach(phase -> folder.addSubfolder(phase + PrivateFiles.ARTIFACTS_SUFFIX));
        for (String phase : spec.inputs()) {
            RunId run = context.sources().get(phase);
            if (run != null) {
                source.writeOutput(run, folder.nextContent());
            }
            folder.endFile(phase);
            if (run != null) {
                writeFailures(context.job(), run, folder.nextContent());
            }
            folder.endFile(phase + ".failed");
        }
    }

    /** The phases that one reads or follows, and that keep artifacts. */
    Set<String> artifactSources(PhaseSpec reader) {
        return Stream.concat(reader.inputs().stream(), reader.followed().stream())
                .filter(phase -> job.phase(phase).artifacts())
                .collect(Collectors.toSet());
    }

    private void writeFailures(JobHeader header, RunId run, OutputStream out) throws IOException {
        Iterator<Outcome> failures = source.failures(run).iterator();
        PhaseContext failed = failures.hasNext() ? source.context(run).orElse(null) : null;
        if (failed == null) {
            return;
        }
        // A stored label is text and may be truncated. So the item is recomputed, to give later tasks its exact bytes.
        TaskTemplate tasks = TaskTemplate.of(job, job.phase(failed.phase()));

        Items items = items(header, failed, () -> {});
        try {
            while (failures.hasNext()) {
                Outcome outcome = failures.next();
                Task task = tasks.task(outcome.index(), items);
                // The name of an artifact is known here only from the label.
                writeFailure(
                        outcome,
                        tasks.origin().fanOut() instanceof FanOut.FilesFrom
                                ? new Task(task.command(), task.env(), null, null)
                                : task,
                        out);
            }
        } finally {
            items.discard();
        }
    }

    private static void writeFailure(Outcome outcome, Task task, OutputStream out) throws IOException {
        Integer exitCode = requireNonNull(outcome.failure()).exitCode();
        String label = Objects.toString(task.label() == null ? outcome.task().label() : task.label(), "");
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        line.write((outcome.index() + "\t" + Objects.toString(exitCode, "") + "\t").getBytes(UTF_8));
        for (byte character : (task.item() == null ? Bytes.of(label) : task.item()).array()) {
            if (character == '\n') {
                line.write("\\n".getBytes(UTF_8));
            } else {
                line.write(character);
            }
        }
        line.write('\n');
        line.writeTo(out);
    }
}
