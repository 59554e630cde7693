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
 * An agent's record of which jobs' folders belong to one cluster. It is in {@code clusters/ID}: an empty file for each
 * folder, in {@code own} or {@code other}, and the highest job number seen. The folders themselves stay where they are,
 * so their logs can be read whenever their cluster is back.
 *
 * <p>It writes with {@code java.io}, which an interrupt at shutdown does not break off.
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

    /** The folders that some cluster owns, or that this one is known not to. */
    public Set<String> decided() throws IOException {
        Set<String> decided = namesIn(record.resolve(OTHER));
        for (Path cluster : Folders.list(clusters)) {
            decided.addAll(namesIn(cluster.resolve(OWN)));
        }
        return decided;
    }

    public void claim(String folder) throws IOException {
        mark(OWN, folder);
        noteJob(JobFolderName.parse(folder).number());
    }

    /** Notes that a folder is another cluster's, though it is not known whose. */
    public void disown(String folder) throws IOException {
        mark(OTHER, folder);
    }

    /** Call it once the folder has been deleted. */
    public void forget(String folder) throws IOException {
        Files.deleteIfExists(record.resolve(OWN).resolve(folder));
        for (Path cluster : Folders.list(clusters)) {
            Files.deleteIfExists(cluster.resolve(OTHER).resolve(folder));
        }
    }

    /** The highest job number seen in this cluster, also of jobs that have been deleted since. */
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

    public void noteJob(long number) throws IOException {
        if (number > lastJob()) {
            // A higher number is never shorter, so it overwrites the last one, and the file is never empty.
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
