package dev.lockstep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.LockstepClient;
import dev.lockstep.client.PhaseStatus;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** The Java client from start to finish: submit a job, follow it, and read its output. */
final class WordCountExample {
    private WordCountExample() {}

    static long countWords(String zooKeeper, Path keyFile, Path jobFile, String folder)
            throws IOException, InterruptedException {
        try (LockstepClient client = LockstepClient.connect(zooKeeper, keyFile)) {
            String id = client.submit(jobFile, Map.of("DIR", folder));

            JobStatus end = client.watch(id, status -> {
                PhaseStatus count = status.phases().get(1);
                System.out.println(count.succeeded() + " of " + count.total() + " files counted");
            });
            if (end.state() != JobState.SUCCEEDED) {
                throw new IOException(id + " did not succeed: " + end.reason());
            }

            ByteArrayOutputStream total = new ByteArrayOutputStream();
            client.output(id, total);
            return Long.parseLong(total.toString(UTF_8).strip());
        }
    }
}
