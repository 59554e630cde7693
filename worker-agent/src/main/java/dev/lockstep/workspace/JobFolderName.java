package dev.lockstep.workspace;

import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.logs.JobLog;

/** The job number and submission time that are encoded in {@link JobHeader#folder}. */
public record JobFolderName(long number, long submittedAt) {
    /** The name must be one that {@link JobLog#isJobFolder} accepts. */
    public static JobFolderName parse(String name) {
        int dash = name.indexOf('-');
        return new JobFolderName(Long.parseLong(name.substring(0, dash)), Long.parseLong(name.substring(dash + 1)));
    }
}
