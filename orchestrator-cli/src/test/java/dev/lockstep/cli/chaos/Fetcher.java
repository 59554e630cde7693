package dev.lockstep.cli.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.io.Resources;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.client.LockstepClient;
import dev.lockstep.client.LockstepException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Fetches the artifacts of jobs through the Java client, and has {@code files.sh} record their checksums. */
final class Fetcher implements AutoCloseable {
    private final Sandbox sandbox;
    private final LockstepClient client;

    /** Puts {@code files.sh} beside the sandbox's job files. */
    Fetcher(Sandbox sandbox, String address) throws IOException {
        this.sandbox = sandbox;
        sandbox.write("files.sh", Resources.toString(Resources.getResource(Fetcher.class, "files.sh"), UTF_8));
        this.client = LockstepClient.connect(address, sandbox.keyFile());
    }

    /** Fetches every phase that has artifacts. Returns why that failed, if it did. */
    Optional<String> fetch(String job) {
        try {
            for (ChaosJob.Step step : ChaosJob.stepsToFetch(job)) {
                fetch(job, step.tasks().get(0).round(), step.phase().name());
            }
            return Optional.empty();
        } catch (LockstepException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void fetch(String job, int round, String phase) throws IOException {
        Path folder = Files.createTempDirectory(sandbox.folder(), "fetched-");
        try {
            client.fetchByTask(job, phase, folder);
            sandbox.startProgram(
                            Map.of(), List.of("bash", "files.sh", "fetched", job, "" + round, phase, folder.toString()))
                    .await()
                    .succeeds();
        } finally {
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    @Override
    public void close() {
        client.close();
    }
}
