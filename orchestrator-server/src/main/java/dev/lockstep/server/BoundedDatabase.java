package dev.lockstep.server;

import dev.lockstep.value.Limits;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.Lock;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.ZKDatabase;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;

/**
 * ZooKeeper's database, with a bound in bytes on the recent transactions that it keeps for followers that reconnect.
 * ZooKeeper itself keeps at least 500, each as three copies of its data, which for pages of 256 KiB is 375 MiB of heap.
 * A follower that is further behind is served from the log on disk, or with a snapshot.
 */
final class BoundedDatabase extends ZKDatabase {

    /** Enough for 500 transactions of ordinary size. */
    static final int ENSEMBLE_BYTES = 4 * Limits.MIB;

    private final int maxBytes;

    /** The size of each entry of the committed log. */
    private final Queue<Integer> sizes = new ArrayDeque<>();

    private long bytes;

    private BoundedDatabase(FileTxnSnapLog files, int maxBytes) {
        super(files);
        this.maxBytes = maxBytes;
        // Servers read this when they are made. The cache keeps a second copy of the last 400 nodes that were read.
        System.setProperty(ZooKeeperServer.GET_DATA_RESPONSE_CACHE_SIZE, "0");
    }

    /** A standalone server has no followers, and keeps nothing. */
    static BoundedDatabase standalone(FileTxnSnapLog files) {
        return new BoundedDatabase(files, 0);
    }

    static BoundedDatabase inEnsemble(FileTxnSnapLog files) {
        return new BoundedDatabase(files, ENSEMBLE_BYTES);
    }

    @Override
    public void addCommittedProposal(Request request) {
        if (maxBytes == 0) {
            return;
        }
        byte[] serialized = request.getSerializeData();
        int size = serialized == null ? 0 : serialized.length;
        Lock lock = logLock.writeLock();
        lock.lock();
        try {
            super.addCommittedProposal(request);
            sizes.add(size);
            bytes += size;
            // ZooKeeper drops entries too, always the oldest.
            while (sizes.size() > committedLog.size()) {
                bytes -= sizes.remove();
            }
            while (bytes > maxBytes && committedLog.size() > 1) {
                committedLog.remove();
                bytes -= sizes.remove();
                minCommittedLog = committedLog.element().getZxid();
            }
        } finally {
            lock.unlock();
        }
    }
}
