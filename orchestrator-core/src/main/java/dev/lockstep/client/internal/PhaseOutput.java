package dev.lockstep.client.internal;

import com.google.common.io.CountingInputStream;
import com.google.common.io.CountingOutputStream;
import dev.lockstep.client.PhaseState;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.store.Results;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;

/** What the successful tasks of one run of a phase have written, to be read as a stream. */
public final class PhaseOutput {
    private final Results results;
    private final PhaseRun run;
    private final PhaseState state;
    private final PhaseTasks tasks;

    /** Takes one task's output, which ends in a newline. */
    public interface TaskVisitor {
        void visit(String item, InputStream output) throws IOException;
    }

    PhaseOutput(Tree tree, PhaseRun run, PhaseState state, PhaseTasks tasks) {
        this.tasks = tasks;
        this.state = state;
        this.results = new Results(tree);
        this.run = run;
    }

    /** Unless the phase has succeeded, the output may be partial. */
    public PhaseState state() {
        return state;
    }

    /** Why the output may lack something, as a sentence for the user. */
    public Optional<String> caveat() {
        if (state == PhaseState.SKIPPED && run.halt() != null) {
            return Optional.of("the output is empty, since phase " + run.phase() + " was skipped: "
                    + run.halt().reason());
        }
        if (state != PhaseState.SUCCEEDED) {
            return Optional.of("the output may be incomplete: the phase's state is "
                    + state.name().toLowerCase(Locale.ROOT));
        }
        return run.unsettled() == 0
                ? Optional.empty()
                : Optional.of("the output is incomplete: phase " + run.phase() + " skipped "
                        + Text.count(run.unsettled(), "task"));
    }

    /** The size in bytes, if every task has succeeded. Otherwise it is empty, since the output may still grow. */
    public OptionalLong size() {
        boolean whole = state() == PhaseState.SUCCEEDED && run.counts().succeeded() == run.total();
        return whole ? OptionalLong.of(run.counts().output().bytes()) : OptionalLong.empty();
    }

    /**
     * Throws if results were deleted meanwhile. Only the byte count shows that, since a missing result reads as empty.
     */
    public void writeTo(OutputStream out) throws IOException {
        CountingOutputStream counted = new CountingOutputStream(out);
        results.writeOutput(run, counted);
        requireWhole(counted.getCount());
    }

    /** The same task by task, each with its item. */
    public void forEachTask(TaskVisitor visitor) throws IOException {
        AtomicLong bytes = new AtomicLong();
        results.forEachOutput(run, (result, output, content) -> {
            CountingInputStream counted = new CountingInputStream(content);
            visitor.visit(tasks.nameOf(result), counted);
            bytes.addAndGet(counted.getCount());
        });
        requireWhole(bytes.get());
    }

    private void requireWhole(long read) {
        long expected = run.counts().output().bytes();
        if (read < expected) {
            throw new RefusedException(
                    "the output of phase %s is incomplete: only %d of its %d bytes are still stored; the job was deleted, or the phase was run again, while it was being read"
                            .formatted(run.phase(), read, expected));
        }
    }
}
