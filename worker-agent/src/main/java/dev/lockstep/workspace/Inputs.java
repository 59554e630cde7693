package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.job.Bytes;
import dev.lockstep.job.FanOut;
import dev.lockstep.job.Items;
import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.PhaseContext;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.job.RunId;
import dev.lockstep.job.Task;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.Objects;

/** What a phase reads: its items, and the results of earlier phases. */
record Inputs(JobSource source, JobSpec job) {

    Items items(PhaseContext context) throws IOException {
        FanOut fanOut = job.phase(context.phase()).fanOut();
        if (fanOut instanceof FanOut.Listed) {
            return source.items(context.job(), context.phase());
        }
        RunId run = fanOut instanceof FanOut.ItemsFrom from ? context.sources().get(from.phase()) : null;
        if (run == null) {
            return Items.NONE;
        }
        ByteArrayOutputStream lines = new ByteArrayOutputStream();
        source.writeOutput(run, lines);
        return Items.fromLines(Bytes.wrap(lines.toByteArray()));
    }

    /** Fills the folder {@code LOCKSTEP_INPUTS}. */
    void download(PhaseContext context, Path folder) throws IOException {
        Files.createDirectories(folder);
        for (String phase : job.phase(context.phase()).inputs()) {
            RunId run = context.sources().get(phase);
            try (OutputStream output = create(folder.resolve(phase));
                    OutputStream failed = create(folder.resolve(phase + ".failed"))) {
                if (run != null) {
                    source.writeOutput(run, output);
                    writeFailures(context.job(), run, failed);
                }
            }
        }
    }

    private void writeFailures(JobHeader header, RunId run, OutputStream out) throws IOException {
        Iterator<Outcome> failures = source.failures(run).iterator();
        PhaseContext failed = failures.hasNext() ? source.context(run).orElse(null) : null;
        if (failed == null) {
            return;
        }
        // A stored label may be cut, and is text. The item is worked out again, so that a task can take it up as it is.
        PhaseSpec phase = job.phase(failed.phase());
        Items items = phase.fanOut() instanceof FanOut.Listed ? source.items(header, phase.name()) : items(failed);
        while (failures.hasNext()) {
            Outcome outcome = failures.next();
            Integer exitCode = requireNonNull(outcome.failure()).exitCode();
            out.write((outcome.index() + "\t" + Objects.toString(exitCode, "") + "\t").getBytes(UTF_8));
            Task task = phase.task(outcome.index(), items);
            String label =
                    Objects.toString(task.label() == null ? outcome.task().label() : task.label(), "");
            writeAsLine(task.item() == null ? Bytes.of(label) : task.item(), out);
        }
    }

    private static void writeAsLine(Bytes item, OutputStream out) throws IOException {
        for (byte character : item.array()) {
            if (character == '\n') {
                out.write("\\n".getBytes(UTF_8));
            } else {
                out.write(character);
            }
        }
        out.write('\n');
    }

    private static OutputStream create(Path file) throws IOException {
        return new BufferedOutputStream(Files.newOutputStream(file));
    }
}
