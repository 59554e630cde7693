package dev.lockstep.job.state;

import dev.lockstep.value.Text;
import dev.lockstep.value.Withers;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who submitted a job and who has steered it. A name is {@code user@host} as a command gave it, or that of a token.
 *
 * @param actions the latest, oldest first
 * @param firstStartedAt when it started before its first retry; zero if it has had none
 */
@Withers
public record Audit(@Nullable String submittedBy, List<Action> actions, long firstStartedAt)
        implements AuditBuilder.With {
    public static final Audit NONE = new Audit(null, List.of(), 0);

    /** Bounds the job's record. */
    private static final int MOST_ACTIONS = 50;

    private static final int DETAIL_CHARACTERS = 200;

    /**
     * A request that was carried out.
     *
     * @param action the command's name
     */
    public record Action(
            long at,
            @Nullable String by,
            String action,
            @Nullable String detail) {
        public Action {
            detail = detail == null ? null : Text.abbreviate(detail, DETAIL_CHARACTERS);
        }
    }

    public Audit plus(Action action) {
        return withActions(Stream.concat(
                        actions.stream().skip(Math.max(0, actions.size() + 1 - MOST_ACTIONS)), Stream.of(action))
                .toList());
    }
}
