package dev.lockstep.process.tree;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.process.tree.ProcessTable.Entry;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Whose a process is, in cases that real pids cannot be made to show. */
class ProcessTreeTest {
    private static final long LEADER = 100;

    private final List<Entry> processes = new ArrayList<>();
    private final Set<Long> marked = new HashSet<>();
    private final ProcessTree family = new ProcessTree(new Table(), new ProcessTag(1, 1), LEADER, 0, pid -> {});

    @BeforeEach
    void leaderHasEnded() {
        family.onLeaderReaped();
    }

    @Test
    void aProcessInTheLeadersSessionIsAMember() {
        processes.add(new Entry(101, 1, LEADER, "early", false));

        assertThat(family.isGone()).isFalse();
    }

    @Test
    void aStrangerWithTheLeadersPidIsNoMemberNorIsItsSession() {
        processes.add(new Entry(LEADER, 1, LEADER, "late", false));
        processes.add(new Entry(101, LEADER, LEADER, "late", false));

        assertThat(family.isGone()).isTrue();
    }

    @Test
    void aMemberStaysOneWithoutItsParentButItsPidsNextOwnerIsNone() {
        marked.add(101L);
        processes.addAll(List.of(new Entry(101, 1, 7, "early", false), new Entry(102, 101, 7, "early", false)));
        assertThat(family.isGone()).isFalse();

        processes.clear();
        processes.add(new Entry(102, 1, 7, "early", false));
        assertThat(family.isGone()).isFalse();

        processes.set(0, new Entry(102, 1, 7, "late", false));
        assertThat(family.isGone()).isTrue();
    }

    private final class Table implements ProcessTable {
        @Override
        public void visitSince(long leader, long launchedAt, Consumer<Entry> visitor) {
            processes.forEach(visitor);
        }

        @Override
        public Optional<Entry> find(long pid) {
            return processes.stream().filter(entry -> entry.pid() == pid).findFirst();
        }

        @Override
        public boolean bears(long pid, ProcessTag mark) {
            return marked.contains(pid);
        }
    }
}
