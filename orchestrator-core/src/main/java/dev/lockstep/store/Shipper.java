package dev.lockstep.store;

import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.FileSet;
import java.util.Map;

/** Sends the files of a job that are too large for ZooKeeper to where workers can fetch them. */
public interface Shipper {
    /** For a cluster whose workers read the job's folder themselves. */
    Shipper NONE = (submission, bundle) -> Map.of();

    /**
     * Sends {@link Submission#uploads}, and returns where they are, by the same names. Their bundle is stored already, so
     * what has been sent is deleted with it, whatever becomes of this process.
     */
    Map<String, FileSet> ship(Submission submission, String bundle);
}
