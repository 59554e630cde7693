package dev.lockstep.agent;

import dev.lockstep.job.protocol.Gang;
import dev.lockstep.value.IndexSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The calls of {@code lockstep barrier} that the gang members of one offer have made. */
final class BarrierCalls {
    private final Map<Integer, Integer> made = new HashMap<>();
    private final Set<Integer> unanswered = new LinkedHashSet<>();

    /** Takes a member's index and, unless it has passed, why not. */
    interface Answer {
        void accept(int index, @Nullable String failure);
    }

    void onCall(int index) {
        made.merge(index, 1, Integer::sum);
        unanswered.add(index);
    }

    void onEnded(int index) {
        unanswered.remove(index);
    }

    int madeByAll(IndexSet members) {
        return members.stream().map(index -> made.getOrDefault(index, 0)).min().orElse(0);
    }

    /** A call that all have made passes, even if one of them has exited since. */
    void answer(Gang gang, Answer answer) {
        String broken = gang.restartCause() == null
                ? gang.broken()
                : gang.restartCause().reason();
        for (int index : List.copyOf(unanswered)) {
            boolean passed = made.getOrDefault(index, 0) <= gang.passed();
            if (passed || broken != null) {
                unanswered.remove(index);
                answer.accept(index, passed ? null : broken);
            }
        }
    }
}
