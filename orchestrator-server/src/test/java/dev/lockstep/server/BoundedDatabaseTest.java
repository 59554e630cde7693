package dev.lockstep.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.ZKDatabase;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.quorum.Leader;
import org.apache.zookeeper.txn.SetDataTxn;
import org.apache.zookeeper.txn.TxnHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BoundedDatabaseTest {
    @TempDir
    Path folder;

    private long zxid;

    private FileTxnSnapLog files() throws IOException {
        return new FileTxnSnapLog(folder.toFile(), folder.toFile());
    }

    private void commit(ZKDatabase database, int times, int bytes) {
        for (int made = 0; made < times; made++) {
            TxnHeader header = new TxnHeader(1, 1, ++zxid, 0, ZooDefs.OpCode.setData);
            database.addCommittedProposal(new Request(header, new SetDataTxn("/a", new byte[bytes], 0), null));
        }
    }

    @Test
    void aStandaloneServerKeepsNoTransactions() throws IOException {
        ZKDatabase database = BoundedDatabase.standalone(files());
        commit(database, 10, 100);
        assertThat(database.getCommittedLog()).isEmpty();
    }

    @Test
    void aMemberKeepsAllItsSmallTransactionsButOnlyTheLastFewLargeOnes() throws IOException {
        ZKDatabase database = BoundedDatabase.inEnsemble(files());
        commit(database, 2_000, 4_000);
        assertThat(database.getCommittedLog()).hasSize(500);

        commit(database, 100, 1_000_000);
        assertThat(database.getCommittedLog())
                .map(Leader.Proposal::getZxid)
                .containsExactly(2_097L, 2_098L, 2_099L, 2_100L);
        assertThat(database.getminCommittedLog()).isEqualTo(2_097);
        assertThat(database.getmaxCommittedLog()).isEqualTo(2_100);

        database.clear();
        commit(database, 3, 1_000_000);
        assertThat(database.getCommittedLog()).hasSize(3);
    }
}
