package dev.lockstep.benchmarks.measure;

import static com.google.common.base.Verify.verify;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.zookeeper.server.persistence.FileTxnLog;
import org.apache.zookeeper.server.persistence.TxnLog;
import org.apache.zookeeper.server.persistence.Util;

/** Reads the sizes of transactions from a standalone ZooKeeper server's own log, which has those of every client. */
public final class TransactionLog {
    private final File folder;
    private long nextZxid = 1;

    /** Finds the log anywhere below a folder. */
    public TransactionLog(Path parent) throws IOException {
        try (Stream<Path> paths = Files.walk(parent)) {
            folder = paths.filter(path -> path.endsWith("version-2"))
                    .findFirst()
                    .orElseThrow()
                    .toFile();
        }
    }

    /** The bytes of the largest transaction since the last call. Throws if the server has already purged some. */
    public int takeLargest() throws IOException {
        int largest = 0;
        try (TxnLog.TxnIterator entries = new FileTxnLog.FileTxnIterator(folder, nextZxid)) {
            for (boolean more = entries.getHeader() != null; more; more = entries.next()) {
                verify(entries.getHeader().getZxid() == nextZxid, "transaction %s is not in %s", nextZxid, folder);
                largest = Math.max(largest, Util.marshallTxnEntry(entries.getHeader(), entries.getTxn(), null).length);
                nextZxid++;
            }
        }
        verify(largest > 0, "there is no new transaction in %s", folder);
        return largest;
    }
}
