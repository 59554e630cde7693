package dev.lockstep.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.connection.Session;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.OfferId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Output;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.Report;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.Backlog;
import dev.lockstep.job.state.GraphRecord;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.Ledger;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Limits;
import java.util.List;
import java.util.Map;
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

    private Reservations.Answer request(PhaseId phase, int index, int bytes) {
        return new Reservations(tree)
                .request(new AttemptId(phase, index, 1), new RunId(phase.job(), phase.opening()), bytes);
    }

    private List<Op> granted(PhaseId phase, int index, int bytes) {
        Reservations.Answer answer = request(phase, index, bytes);
        assertThat(answer).isInstanceOf(Reservations.Granted.class);
        return ((Reservations.Granted) answer).operations();
    }

    private String denied(PhaseId phase, int index, int bytes) {
        return ((Reservations.Denied) request(phase, index, bytes)).reason();
    }

    @Test
    void grantsAPhaseItsLimitExactly() throws ConflictException {
        tree.commit(granted(PHASE, 0, 40 * MIB));

        assertThat(denied(PHASE, 1, 24 * MIB + 1)).contains("the phase's output passes the limit of 64 MiB");
        granted(PHASE, 1, 24 * MIB);
        granted(new PhaseId(2, 1), 0, 64 * MIB);
    }

    @Test
    void countsWhatAPhaseOfAGraphHasStored() throws ConflictException {
        JobHeader job = new JobHeader(1, "job-1", "job", new JobHeader.Bundle("bundle", 0), 1, null);
        RunId id = new RunId(1, 1);
        PhaseRun run = new PhaseRun(
                new PhaseContext(job, PHASE, id, "p", 0, 2, Map.of(), "running", null),
                PhaseRun.Stage.RELEASED,
                Backlog.startingAt(1),
                TaskCounts.ZERO.withOutput(new TaskCounts.OutputTotals(40 * MIB, 1, false, false)),
                null,
                null,
                new PhaseRun.Times(1, 1, 0, 0),
                null,
                List.of(),
                null,
                null);
        tree.commit(List.of(
                Op.create(Jobs.path(1), Codec.encode(JobRecord.submitted(job).withGraph(GraphRecord.startingAt(1)))),
                Op.create(Layout.parent(Jobs.path(id))),
                Op.create(Jobs.path(id), Codec.encode(run))));

        assertThat(denied(PHASE, 1, 40 * MIB)).contains("64 MiB");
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
