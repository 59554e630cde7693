package dev.lockstep.client.internal;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import dev.lockstep.coordination.DoubleBarrier;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Tree;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Reads who is inside the barriers of a job's open phases, and keeps that until a barrier changes. For one thread. */
final class BarrierMembers {
    private final Tree tree;
    private final Map<PhaseId, List<Member>> known = new HashMap<>();

    BarrierMembers(Tree tree) {
        this.tree = tree;
    }

    /**
     * The members of each barrier, by their workers' names.
     *
     * @param changed the paths that have changed since the last call, if they are known
     */
    Map<PhaseId, List<Member>> read(Set<PhaseId> open, Optional<Set<String>> changed) {
        known.keySet().retainAll(changed.isPresent() ? open : Set.of());
        changed.stream()
                .flatMap(Set::stream)
                .filter(path -> path.startsWith(Layout.BARRIERS + "/")
                        && !Layout.parent(path).equals(Layout.BARRIERS))
                .forEach(member -> known.remove(DoubleBarrier.around(member).phase()));
        List<PhaseId> stale = List.copyOf(Sets.difference(open, known.keySet()));
        List<String> barriers = Lists.transform(stale, phase -> new DoubleBarrier(phase).path());
        List<List<String>> names = tree.children(barriers);
        List<Optional<Node>> nodes = tree.read(IntStream.range(0, stale.size())
                .boxed()
                .flatMap(at -> Layout.below(barriers.get(at), names.get(at)).stream())
                .toList());
        int from = 0;
        for (int at = 0; at < stale.size(); at++) {
            int to = from + names.get(at).size();
            known.put(
                    stale.get(at),
                    Codec.decodeAll(nodes.subList(from, to), Member.class).stream()
                            .sorted(Comparator.comparing(Member::worker))
                            .toList());
            from = to;
        }
        return Map.copyOf(known);
    }
}
