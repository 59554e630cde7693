package dev.lockstep.cli.files;

import static dev.lockstep.cli.harness.WorkerSetup.worker;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.cli.harness.WorkerSetup;
import dev.lockstep.files.TestFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Three agents in this JVM, each with a label of its name. */
abstract class FilesFixture {
    static final List<String> AGENTS = List.of("a", "b", "c");

    abstract InProcessCluster cluster();

    static void startAgents(InProcessCluster cluster) throws IOException, InterruptedException {
        cluster.startAgents(
                WorkerSetup.coordinator("a").withSlots(2).withLabel("on", "a"),
                worker("b", 2).withLabel("on", "b"),
                worker("c", 2).withLabel("on", "c"));
    }

    /** Submits with the command, which sends the job's files. */
    TestJob submit(String name, String yaml) {
        Path file = cluster().write(name + "/" + name + ".yaml", yaml);
        return cluster()
                .job(
                        name,
                        cluster()
                                .command("submit", file.toString())
                                .succeeds()
                                .out()
                                .strip());
    }

    Path path(String name) {
        return cluster().folder().resolve(name);
    }

    /** The blobs of a job's artifacts that are on an agent's disk. */
    List<Path> blobsOf(TestJob job, String agent) {
        String number = job.id().substring(job.id().lastIndexOf('-') + 1);
        return blobsOn(agent).stream()
                .filter(blob -> blob.toString().contains(".job-" + number + "-"))
                .toList();
    }

    List<Path> blobsOn(String agent) {
        return TestFiles.filesIn(cluster().agentFolder(agent).resolve("blobs"));
    }

    List<String> holdersOf(TestJob job) {
        return AGENTS.stream().filter(agent -> !blobsOf(job, agent).isEmpty()).toList();
    }
}
