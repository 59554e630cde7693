package dev.lockstep.cli.chaos;

import dev.lockstep.cli.harness.Journal.Task;
import java.util.List;
import java.util.Locale;

/**
 * A line that {@code files.sh} wrote: the checksum of a task's artifacts, as somebody saw them.
 *
 * @param task the task whose artifacts they are
 * @param who the number of the attempt that made them, or a description of their reader
 */
record Checksum(Event event, Task task, String sum, String who) {
    /** Where the lines are, beside the job files. */
    static final String FILE = "checksums";

    enum Event {
        MADE,
        /** By a later task. */
        READ,
        /** By a client, after the job's end. */
        FETCHED
    }

    static List<Checksum> parse(String text) {
        return text.lines()
                .map(line -> line.split(" ", 7))
                .map(words -> new Checksum(
                        Event.valueOf(words[0].toUpperCase(Locale.ROOT)),
                        new Task(words[1], Integer.parseInt(words[2]), words[3], Integer.parseInt(words[4])),
                        words[5],
                        words[6]))
                .toList();
    }
}
