package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.primitives.Longs;
import dev.lockstep.logs.JobLog;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * An agent's record of which job folders belong to one cluster. It is stored in {@code clusters/ID}: an empty file for
 * each folder, under {@code own} or {@code other}, and the highest job number seen. The job folders themselves are not
 * moved, so their logs can be read whenever the agent rejoins their cluster.
 *
 * <p>It writes with {@code java.io}, because an interrupt at shutdown would abort a write with {@code java.nio}.
 */
public final class FolderOwnership {
    private static final String OWN = "own";
    private static final String OTHER = "other";
    private static final String LAST_JOB = "last-job";

    private final Path clusters;
    private final Path record;
    private long lastJob = -1;

    FolderOwnership(Path agentFolder, String clusterId) {
        this.clusters = agentFolder.resolve("clusters");
        this.record = clusters.resolve(clusterId);
    }

    public Set<String> owned() throws IOException {
        return namesIn(record.resolve(OWN));
    }

    public boolean owns(String folder) {
        return Files.exists(record.resolve(OWN).resolve(folder));
    }

    /** The folders that some cluster owns, or that this cluster is known not to own. */
    public Set<String> classified() throws IOException {
        Set<String> classified = namesIn(record.resolve(OTHER));
        for (Path cluster : Folders.list(clusters)) {
            classified.addAll(namesIn(cluster.resolve(OWN)));
        }
        return classified;
    }

    public void claim(String folder) throws IOException {
        mark(OWN, folder);
        recordJob(JobFolderName.parse(folder).number());
    }

    /** Records that a folder belongs to another, unknown cluster. */
    public void disown(String folder) throws IOException {
        mark(OTHER, folder);
    }

    /** Removes the records of a folder, which must have been deleted already. */
    public void forget(String folder) throws IOException {
        Files.deleteIfExists(record.resolve(OWN).resolve(folder));
        for (Path cluster : Folders.list(clusters)) {
            Files.deleteIfExists(cluster.resolve(OTHER).resolve(folder));
        }
    }

    /** The highest job number seen in this cluster, including jobs that have since been deleted. */
    public long lastJob() throws IOException {
        if (lastJob < 0) {
            Path file = record.resolve(LAST_JOB);
            Long stored = Files.exists(file)
                    ? Longs.tryParse(Files.readString(file, ISO_8859_1).strip())
                    : null;
            lastJob = stored == null ? 0 : Math.max(0, stored);
        }
        return lastJob;
    }

    public void recordJob(long number) throws IOException {
        if (number > lastJob()) {
            // A higher number is never shorter, so it can be written in place and the file is never empty.
            try (RandomAccessFile file = new RandomAccessFile(inExistingFolder(record, LAST_JOB), "rw")) {
                file.write((number + "\n").getBytes(ISO_8859_1));
            }
            lastJob = number;
        }
    }

    private void mark(String kind, String folder) throws IOException {
        inExistingFolder(record.resolve(kind), folder).createNewFile();
    }

    private static File inExistingFolder(Path folder, String name) throws IOException {
        return (Files.isDirectory(folder) ? folder : Files.createDirectories(folder))
                .resolve(name)
                .toFile();
    }

    private static Set<String> namesIn(Path folder) throws IOException {
        return Folders.list(folder).stream()
                .map(file -> file.getFileName().toString())
                .filter(JobLog::isJobFolder)
                .collect(Collectors.toCollection(HashSet::new));
    }
}
