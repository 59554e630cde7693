package dev.lockstep.process.tree;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.process.tree.ProcessTable.Entry;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which processes belong to a tree, in cases such as pid reuse that cannot be produced with real processes. */
class ProcessTreeTest {
    private static final long ROOT = 100;

    private final List<Entry> processes = new ArrayList<>();
    private final Set<Long> tagged = new HashSet<>();
    private final ProcessTree tree = new ProcessTree(new FakeTable(), new ProcessTag(1, 1), ROOT, 0, pid -> {}, null);

    @BeforeEach
    void rootHasEnded() {
        tree.onRootReaped();
    }

    @Test
    void aProcessInTheRootsSessionIsAMember() {
        processes.add(new Entry(101, 1, ROOT, "early", false, 0));

        assertThat(tree.isGone()).isFalse();
    }

    @Test
    void aProcessThatReusesTheRootsPidIsNotAMemberNorIsItsSession() {
        processes.add(new Entry(ROOT, 1, ROOT, "late", false, 0));
        processes.add(new Entry(101, ROOT, ROOT, "late", false, 0));

        assertThat(tree.isGone()).isTrue();
    }

    @Test
    void anOrphanStaysAMemberButAProcessThatReusesItsPidIsNotOne() {
        tagged.add(101L);
        processes.addAll(List.of(new Entry(101, 1, 7, "early", false, 0), new Entry(102, 101, 7, "early", false, 0)));
        assertThat(tree.isGone()).isFalse();

        processes.clear();
        processes.add(new Entry(102, 1, 7, "early", false, 0));
        assertThat(tree.isGone()).isFalse();

        processes.set(0, new Entry(102, 1, 7, "late", false, 0));
        assertThat(tree.isGone()).isTrue();
    }

    private final class FakeTable implements ProcessTable {
        @Override
        public void visitLately(long rootPid, long launchedAt, Consumer<Entry> visitor) {
            visitSince(rootPid, launchedAt, visitor);
        }

        @Override
        public boolean mayBeOrphan(Entry process) {
            return process.parent() == 1;
        }

        @Override
        public long peakKib(Collection<Entry> processes, long knownKib) {
            return knownKib;
        }

        @Override
        public void visitSince(long rootPid, long launchedAt, Consumer<Entry> visitor) {
            processes.forEach(visitor);
        }

        @Override
        public Optional<Entry> find(long pid) {
            return processes.stream().filter(entry -> entry.pid() == pid).findFirst();
        }

        @Override
        public boolean hasTag(long pid, ProcessTag tag) {
            return tagged.contains(pid);
        }
    }
}
