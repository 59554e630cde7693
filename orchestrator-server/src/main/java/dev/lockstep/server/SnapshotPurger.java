package dev.lockstep.server;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.persistence.Util;

/** Deletes the snapshots and logs that recovery no longer needs. ZooKeeper's own tool prints on standard output. */
final class SnapshotPurger {
    private SnapshotPurger() {}

    /** Keeps the newest snapshots, and the logs that follow the oldest of them. */
    static void purge(FileTxnSnapLog files, int snapshotsKept) throws IOException {
        List<File> kept = new ArrayList<>(files.findNValidSnapshots(snapshotsKept));
        if (kept.size() < snapshotsKept) {
            return;
        }
        long oldestKeptZxid = zxid(kept.get(snapshotsKept - 1));
        kept.addAll(List.of(files.getSnapshotLogs(oldestKeptZxid)));
        for (File file : requireNonNull(files.getSnapDir().listFiles())) {
            if (zxid(file) >= 0 && zxid(file) < oldestKeptZxid && !kept.contains(file)) {
                Files.delete(file.toPath());
            }
        }
    }

    /** The last transaction of a snapshot, or the first of a log; -1 for any other file. */
    static long zxid(File file) {
        return Math.max(Util.getZxidFromName(file.getName(), "snapshot"), Util.getZxidFromName(file.getName(), "log"));
    }
}
