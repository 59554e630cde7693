package dev.lockstep.spec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.syntax.InvalidJobFileException;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Items;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Reads jobs that are written in a test. */
final class JobText {
    static final Path FOLDER = Path.of("/");

    private JobText() {}

    static Submission read(String yaml) {
        return read(yaml.getBytes(UTF_8), Map.of());
    }

    static Submission read(byte[] yaml, Map<String, String> params) {
        return JobFile.read(new ByteArrayInputStream(yaml), "job.yaml", FOLDER, params);
    }

    static Submission readIn(Path folder, String yaml) {
        return JobFile.read(new ByteArrayInputStream(yaml.getBytes(UTF_8)), "job.yaml", folder, Map.of());
    }

    /** Everything but the text of the file, which is kept as it was written. */
    static Submission meaning(Submission job) {
        return new Submission(job.spec(), job.items(), job.files(), job.uploads(), Bytes.EMPTY, job.base());
    }

    /** Each as "line:column: message". */
    static List<String> problems(String yaml) {
        return problems(() -> read(yaml));
    }

    static List<String> problems(ThrowingCallable reading) {
        InvalidJobFileException invalid = catchThrowableOfType(InvalidJobFileException.class, reading);
        assertThat(invalid).as("a refusal").isNotNull();
        return invalid.getMessage()
                .lines()
                .map(line -> line.replaceFirst("^job.yaml:", ""))
                .toList();
    }

    static List<String> items(Submission submission, String phase) {
        Items items = Items.fromTerminated(submission.items().get(phase));
        return IntStream.range(0, items.size())
                .mapToObj(index -> items.get(index).text())
                .toList();
    }
}
