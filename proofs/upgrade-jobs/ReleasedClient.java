import dev.lockstep.client.JobStatus;
import dev.lockstep.client.LockstepClient;
import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;

/** A user's program, compiled against the release. It runs a job under the given id, and prints its state and output. */
public final class ReleasedClient {
    public static void main(String[] arguments) throws Exception {
        Path key = Path.of(System.getenv("LOCKSTEP_KEY_FILE"));
        Files.createFile(Path.of(arguments[0] + ".mended"));
        try (LockstepClient client = LockstepClient.connect(System.getenv("LOCKSTEP_ZK"), key)) {
            String id = client.submit(Path.of("mend.yaml"), Map.of(), arguments[0]);
            client.waitFor(id, Duration.ofMinutes(2));
            JobStatus status = client.watch(id, seen -> {});
            ByteArrayOutputStream output = new ByteArrayOutputStream();
            client.output(id, status.phases().get(0).name(), output);
            String state = status.state().name().toLowerCase(Locale.ROOT);
            System.out.println(state + " " + output.toString().replace('\n', ','));
        }
    }
}
