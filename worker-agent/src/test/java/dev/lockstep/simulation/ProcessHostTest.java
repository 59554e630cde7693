package dev.lockstep.simulation;

import static org.awaitility.Awaitility.await;

import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.host.MachineSettings;
import dev.lockstep.host.TestMachines;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.spec.JobFile;
import dev.lockstep.store.Bundles;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.worker.Host;
import dev.lockstep.workspace.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

class ProcessHostTest extends HostContract {

    /** Maven runs a module's tests in the module's folder. */
    private static final Path LAUNCHER = Path.of("../bin/lockstep").toAbsolutePath();

    private static final String JOB = """
            phases:
              - name: p
                count: %d
                run: |
                  echo $$ > pids/$LOCKSTEP_INDEX
                  if [[ -n ${LOCKSTEP_BARRIER-} ]]; then lockstep barrier; lockstep barrier; fi
                  cat output-$LOCKSTEP_INDEX >> "$LOCKSTEP_OUTPUT"
            """.formatted(TASKS);

    private static TestZooKeeper zooKeeper;
    private static Tree tree;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        zooKeeper = TestZooKeeper.start();
        tree = zooKeeper.pinned().tree();
    }

    @AfterAll
    static void stop() {
        zooKeeper.close();
    }

    @Override
    JobHeader.Bundle bundle() throws IOException {
        Submission job = JobFile.read(Files.writeString(folder.resolve("job.yaml"), JOB), Map.of());
        return new Bundles(tree).upload(job, UUID.randomUUID().toString());
    }

    @Override
    Host open(PhaseContext phase, Host.Events events) throws IOException {
        Files.createDirectory(folder.resolve("pids"));
        for (int index = 0; index < TASKS; index++) {
            Files.writeString(folder.resolve("output-" + index), JobGenerator.output(phase, index));
        }
        MachineSettings settings = new MachineSettings(
                "w",
                folder.resolve("agent"),
                List.of(),
                null,
                MachineSettings.DEFAULT_LOG_LIMIT,
                false,
                Map.of(),
                LAUNCHER);
        return TestMachines.of(settings).open(tree, events);
    }

    @Override
    void runUntil(BooleanSupplier condition) {
        await().atMost(Duration.ofSeconds(90))
                .pollInterval(Duration.ofMillis(20))
                .pollInSameThread()
                .until(condition::getAsBoolean);
    }

    @Override
    long nanos() {
        return System.nanoTime();
    }

    @Override
    int livingTasks() {
        try {
            int living = 0;
            for (Path file : Folders.list(folder.resolve("pids"))) {
                // A process that has ended, and that nobody has reaped yet, has no command.
                living += ProcessHandle.of(Long.parseLong(Files.readString(file).strip()))
                                .flatMap(process -> process.info().command())
                                .isPresent()
                        ? 1
                        : 0;
            }
            return living;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
