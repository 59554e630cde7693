package dev.lockstep.process.tree;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.process.tree.ProcessTable.Entry;
import java.util.List;
import org.junit.jupiter.api.Test;

class CpuLedgerTest {
    private static final long ROOT = 100;
    private final CpuLedger ledger = new CpuLedger(ROOT);

    private static Entry process(long pid, long parent, long cpuMillis) {
        return new Entry(pid, parent, ROOT, "start", false, cpuMillis);
    }

    @Test
    void aChildThatWasWaitedForCountsOnce() {
        ledger.onSample(List.of(process(ROOT, 2, 10), process(101, ROOT, 500)));
        assertThat(ledger.totalMillis(0)).isEqualTo(510);

        ledger.onSample(List.of(process(ROOT, 2, 610)));
        assertThat(ledger.totalMillis(0)).isEqualTo(610);

        ledger.onSample(List.of());
        assertThat(ledger.totalMillis(640)).isEqualTo(640);
    }

    @Test
    void anOrphanAndItsChildrenAreAddedToWhatTheKernelSaysOfTheRoot() {
        ledger.onSample(List.of(process(ROOT, 2, 10), process(101, 1, 20), process(102, 101, 300)));
        ledger.onSample(List.of());

        assertThat(ledger.totalMillis(15)).isEqualTo(335);
    }

    @Test
    void childrenThatWereKilledWithTheRootAreNotLost() {
        ledger.onSample(List.of(process(ROOT, 2, 10), process(101, ROOT, 500)));
        ledger.onSample(List.of());

        assertThat(ledger.totalMillis(10)).isEqualTo(510);
    }
}
