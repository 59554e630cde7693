package dev.lockstep.workspace;

import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.logs.JobLog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The folders of all jobs on a worker, by {@link JobHeader#folder}. */
public final class JobFolders {
    private final Path agentFolder;
    private final Path root;
    private final long logLimit;
    private final Map<String, JobFolder> used = new ConcurrentHashMap<>();

    public JobFolders(Path agentFolder, long logLimit) {
        this.agentFolder = agentFolder;
        this.root = JobLog.jobsFolder(agentFolder);
        this.logLimit = logLimit;
    }

    public Path agentFolder() {
        return agentFolder;
    }

    JobFolder of(JobHeader job) {
        return used.computeIfAbsent(job.folder(), name -> new JobFolder(root.resolve(name), logLimit));
    }

    /** The names of the job folders that are on disk or have been used since the agent started. */
    public Set<String> names() throws IOException {
        Set<String> names = new HashSet<>(used.keySet());
        Folders.list(root).forEach(folder -> names.add(folder.getFileName().toString()));
        names.removeIf(name -> !JobLog.isJobFolder(name));
        return names;
    }

    /** The record of which folders belong to a cluster. It is not thread-safe. */
    public FolderOwnership ownership(String clusterId) {
        return new FolderOwnership(agentFolder, clusterId);
    }

    public void delete(String name) {
        used.remove(name);
        Folders.delete(root.resolve(name));
    }
}
