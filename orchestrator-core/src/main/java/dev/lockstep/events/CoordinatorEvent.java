package dev.lockstep.events;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A line of the coordinator's log.
 *
 * @param at when it happened; zero for now
 * @param job the id of the job that it is about, if it is about one; and likewise the phase and the task's index
 * @param text the whole line without its time, which has no control characters
 */
public record CoordinatorEvent(
        long at,
        @Nullable String job,
        @Nullable String phase,
        @Nullable Integer index,
        String text) {
    public static CoordinatorEvent ofCluster(String text) {
        return new CoordinatorEvent(0, null, null, null, Text.printable(text));
    }

    /** Its fields with tabs between them, and a newline. */
    String toLine(long now) {
        return (at == 0 ? now : at) + "\t" + Strings.nullToEmpty(job) + "\t" + Strings.nullToEmpty(phase) + "\t"
                + (index == null ? "" : index) + "\t" + text + "\n";
    }

    /** Empty for a line that a full disk has cut short. */
    static Optional<CoordinatorEvent> parse(String line) {
        List<String> fields = Splitter.on('\t').splitToList(line);
        return Optional.ofNullable(fields.size() == 5 ? Longs.tryParse(fields.get(0)) : null)
                .map(at -> new CoordinatorEvent(
                        at,
                        Strings.emptyToNull(fields.get(1)),
                        Strings.emptyToNull(fields.get(2)),
                        Ints.tryParse(fields.get(3)),
                        fields.get(4)));
    }
}
