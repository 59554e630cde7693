package dev.lockstep.worker;

import dev.lockstep.job.protocol.Gang;
import dev.lockstep.value.IndexSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tracks the calls of {@code lockstep barrier} made by the gang members of one offer, by task index. */
final class BarrierCalls {
    private final Map<Integer, Integer> callCounts = new HashMap<>();
    private final Set<Integer> unanswered = new LinkedHashSet<>();

    /** Receives a member's index, and null if it has passed the barrier or else the reason why it cannot. */
    interface Answer {
        void accept(int index, @Nullable String failure);
    }

    void onCall(int index) {
        callCounts.merge(index, 1, Integer::sum);
        unanswered.add(index);
    }

    void onEnded(int index) {
        unanswered.remove(index);
    }

    /** The number of calls that every one of these members has made. */
    int madeByAll(IndexSet members) {
        return members.stream()
                .map(index -> callCounts.getOrDefault(index, 0))
                .min()
                .orElse(0);
    }

    /**
     * Answers the calls that have passed or can no longer pass. A call that every member has made passes, even if one
     * of them has exited since.
     */
    void answer(Gang gang, Answer answer) {
        String failure = gang.restartCause() == null
                ? gang.broken()
                : gang.restartCause().reason();
        for (int index : List.copyOf(unanswered)) {
            boolean passed = callCounts.getOrDefault(index, 0) <= gang.passed();
            if (passed || failure != null) {
                unanswered.remove(index);
                answer.accept(index, passed ? null : failure);
            }
        }
    }
}
