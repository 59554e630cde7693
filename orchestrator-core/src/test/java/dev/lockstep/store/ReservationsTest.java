package dev.lockstep.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.connection.Session;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.OfferId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Output;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.Report;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.Ledger;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Limits;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReservationsTest {
    private static final PhaseId PHASE = new PhaseId(1, 1);
    private static final int MIB = Limits.MIB;

    @RegisterExtension
    static final TestZooKeeper ZOOKEEPER = TestZooKeeper.start();

    private Tree tree;

    @BeforeEach
    void connect() {
        tree = ZOOKEEPER.pinned().tree();
    }

    private List<Op> granted(PhaseId phase, int index, int bytes) {
        Reservations.Answer answer = new Reservations(tree).request(new AttemptId(phase, index, 1), bytes);
        assertThat(answer).isInstanceOf(Reservations.Granted.class);
        return ((Reservations.Granted) answer).operations();
    }

    private String denied(PhaseId phase, int index, int bytes) {
        return ((Reservations.Denied) new Reservations(tree).request(new AttemptId(phase, index, 1), bytes)).reason();
    }

    @Test
    void grantsAPhaseItsLimitExactly() throws ConflictException {
        tree.commit(granted(PHASE, 0, 40 * MIB));

        assertThat(denied(PHASE, 1, 24 * MIB + 1)).contains("the phase's output passes the limit of 64 MiB");
        granted(PHASE, 1, 24 * MIB);
        granted(new PhaseId(2, 1), 0, 64 * MIB);
    }

    @Test
    void rejectsTheSecondOfTwoGrantsThatDidNotSeeEachOther() throws ConflictException {
        List<Op> second = granted(PHASE, 1, 40 * MIB);
        tree.commit(granted(PHASE, 0, 40 * MIB));

        assertThatThrownBy(() -> tree.commit(second)).isInstanceOf(ConflictException.class);
    }

    @Test
    void countsWhatOtherJobsHaveStoredAndReservedAgainstTheBudget() throws ConflictException {
        tree.commit(List.of(Jobs.writeLedger(new Ledger(2, 60 * MIB, 100 * MIB), Op.ANY_VERSION)));
        tree.commit(granted(new PhaseId(2, 1), 0, 30 * MIB));

        assertThat(denied(PHASE, 0, 11 * MIB)).contains("budget of 100 MiB", "--store-budget");
        granted(PHASE, 0, 10 * MIB);
    }

    @Test
    void countsAReportedOutputThatHasNoReservation() throws ConflictException {
        Output output = new Output(Bytes.EMPTY, 160, 40 * MIB, 1, false, false);
        Outcome outcome = new Outcome(new RunningTask(0, 1, null, 0, null), Outcome.Kind.SUCCEEDED, 0, null, output);
        Report report = new Report(
                new OfferId("w", PHASE, 1), 1, "w", AttemptCounts.first(1), List.of(outcome), IndexSet.EMPTY);
        tree.commit(List.of(Op.create(Mailboxes.path(report), Codec.encode(report))));

        assertThat(denied(PHASE, 1, 40 * MIB)).contains("64 MiB");
    }

    @Test
    void freesTheReservationOfAWorkerThatHasGone() throws ConflictException {
        try (Session lost = ZOOKEEPER.pinned()) {
            lost.tree().commit(granted(PHASE, 0, 40 * MIB));
            assertThat(denied(PHASE, 1, 40 * MIB)).contains("64 MiB");
        }
        await().until(() -> tree.children(Layout.LEASES).isEmpty());
        granted(PHASE, 1, 40 * MIB);
    }
}
