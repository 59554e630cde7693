package dev.lockstep.job;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * What a task that succeeded wrote to {@code LOCKSTEP_OUTPUT}.
 *
 * @param content all of it, or empty if it is stored as pages
 * @param pages how many pages hold it
 * @param items its non-blank lines
 * @param done whether it has the line {@code done}, which ends a loop
 * @param masked whether a secret was replaced in it, so that its lines are not what the task wrote
 */
public record Output(
        Bytes content,
        int pages,
        int bytes,
        int items,
        boolean done,
        @Since(2) boolean masked) {
    private static final Bytes DONE = Bytes.of("done");

    /** Takes a task's output file, which is not empty, and adds a missing last newline. */
    public static Output of(byte[] written) {
        byte[] whole = written;
        if (written[written.length - 1] != '\n') {
            whole = Arrays.copyOf(written, written.length + 1);
            whole[written.length] = '\n';
        }
        Bytes content = Bytes.wrap(whole);
        Items lines = Items.fromLines(content);
        boolean done = IntStream.range(0, lines.size()).mapToObj(lines::get).anyMatch(DONE::equals);
        return new Output(content, 0, content.size(), lines.size(), done, false);
    }

    public Output storedAs(int pages) {
        return new Output(Bytes.EMPTY, pages, bytes, items, done, masked);
    }
}
