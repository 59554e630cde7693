package dev.lockstep.job.definition;

import dev.lockstep.value.Since;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which tasks a phase has, before its matrix multiplies them. */
public sealed interface FanOut {
    /** Tasks told apart by their index. A phase with no fan-out has a count of one. */
    record Count(int count) implements FanOut {}

    /**
     * {@code items}, {@code items_file}, {@code items_table}, {@code range} or {@code each_file}. The items are stored apart; the
     * digest shows a change.
     *
     * @param glob the pattern of {@code each_file}, whose items name files that are sent with the job
     * @param columns the variables of {@code items_table}, whose stored items are {@link TableRows}
     */
    record Listed(
            int count,
            String digest,
            @Since(2) @Nullable String glob,
            @Since(2) List<String> columns) implements FanOut {}

    /** One task per non-blank line of an earlier phase's output. */
    record ItemsFrom(String phase) implements FanOut {}

    /** {@code each_file_from}: one task per file among an earlier phase's artifacts. */
    record FilesFrom(String phase) implements FanOut {}

    /** One task per task of an earlier phase, with its item and variables, as soon as that task has succeeded. */
    record Follows(String phase) implements FanOut {}

    /** Different commands side by side. */
    record Tasks(List<NamedTask> tasks) implements FanOut {}

    /** One task on each matching worker. */
    record EachWorker() implements FanOut {}

    /** An entry of {@code tasks}. */
    record NamedTask(String name, Command command, Map<String, String> env) {}
}
