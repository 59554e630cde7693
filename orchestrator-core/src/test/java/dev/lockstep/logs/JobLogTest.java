package dev.lockstep.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.RequestSignature;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes logs as a worker does, and reads them back through the protocol. */
class JobLogTest {
    private static final JobHeader JOB = new JobHeader(1, "job-1", "job", new JobHeader.Bundle("token", 0), 2, null);
    private static final PhaseContext PHASE =
            new PhaseContext(JOB, new PhaseId(1, 1), new RunId(1, 1), "work", 0, 1, Map.of(), "running", null);

    @TempDir
    Path agent;

    private LogCursor cursor = LogCursor.START;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void interleavedAttemptsReachAFollowerByteForByte(long seed) throws IOException {
        Random random = new Random(seed);
        JobLog log = log(100 * Limits.MIB);
        List<OutputStream> attempts =
                IntStream.range(0, 4).mapToObj(index -> open(log, index)).toList();
        Map<Integer, String> written = new TreeMap<>();
        Map<Integer, String> followed = new TreeMap<>();

        for (int step = 0; step < 60; step++) {
            int index = random.nextInt(attempts.size());
            byte[] bytes = new byte[1 + random.nextInt(1 << random.nextInt(18))];
            random.nextBytes(bytes);
            attempts.get(index).write(bytes);
            written.merge(index, new String(bytes, StandardCharsets.ISO_8859_1), String::concat);
            if (step == 59 || random.nextInt(5) == 0) {
                readNew(null).forEach((task, text) -> followed.merge(task, text, String::concat));
            }
        }
        for (OutputStream attempt : attempts) {
            attempt.close();
        }

        assertThat(followed).isEqualTo(written);
        assertThat(readAll(null)).isEqualTo(written);
    }

    @ParameterizedTest
    @ValueSource(ints = {1_024, 1_025, 3_000_000})
    void aLogKeepsItsHeadAndTailInBoundedSpace(int size) throws IOException {
        String text = IntStream.range(0, size / 2)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining())
                .substring(0, size);

        print(log(1_024), 0, text);

        String gap = size == 1_024
                ? ""
                : "\n[lockstep: " + Text.size(size - 1_024)
                        + " omitted here: a log keeps its head and tail, 1 KiB in all]\n";
        assertThat(readAll(null).get(0)).isEqualTo(text.substring(0, 512) + gap + text.substring(size - 512));
        assertThat(Files.size(folder().resolve("log.data"))).isLessThan(2_048 + Extent.SLACK_BYTES);
    }

    @Test
    void tailCountsALastLineWithOrWithoutItsNewline() throws IOException {
        JobLog log = log(Limits.MIB);
        String wide = "w".repeat(20_000);
        print(log, 0, "a\nb\nc\n");
        print(log, 1, "a\nb\nc");
        print(log, 2, "only");
        print(log, 3, "a\n" + wide + "\n\n");

        assertThat(readAll(2).values()).containsExactly("b\nc\n", "b\nc", "only", wide + "\n\n");
        assertThat(readAll(0).values()).containsOnly("");
    }

    @Test
    void moreAttemptsThanOneBatchHoldsComeInOrder() throws IOException {
        List<Integer> indices = IntStream.range(0, 9_000).boxed().toList();
        JobLog log = log(Limits.MIB);
        for (int index : Lists.reverse(indices)) {
            print(log, index, "x");
        }

        assertThat(List.copyOf(readAll(null).keySet())).isEqualTo(indices);
    }

    @Test
    void aRestartedAgentAppendsToLogsThatAKilledAgentLeftOpen() throws IOException {
        try (OutputStream killed = open(log(Limits.MIB), 0)) {
            killed.write("a longer start, ".getBytes(UTF_8));
            killed.write("cut".getBytes(UTF_8));

            print(log(Limits.MIB), 1, "after the restart");

            assertThat(readAll(null).values()).containsExactly("a longer start, cut", "after the restart");
        }
    }

    @Test
    void bytesThatACrashLostAreReportedAsLost() throws IOException {
        JobLog log = log(Limits.MIB);
        print(log, 0, "safe\n");
        print(log, 1, "never synced\n");
        try (RandomAccessFile data =
                new RandomAccessFile(folder().resolve("log.data").toFile(), "rw")) {
            data.setLength(data.length() - 3);
        }

        assertThat(readAll(null).get(0)).isEqualTo("safe\n");
        assertThat(readAll(null).get(1)).contains("lost in a crash");
    }

    @Test
    void aSignatureIsValidForOneRequestOneKeyAndAFewMinutes() {
        ClusterKey key = ClusterKey.generate(agent.resolve("key"));
        byte[] request = "request".getBytes(UTF_8);
        Instant now = Instant.parse("2030-01-01T00:00:00Z");
        String signature = RequestSignature.sign(key, LogProtocol.SERVICE, request, now);

        assertThat(LogProtocol.isSigned(key, request, signature, now.plus(RequestSignature.VALIDITY)))
                .isTrue();
        assertThat(LogProtocol.isSigned(
                        key,
                        request,
                        signature,
                        now.plus(RequestSignature.VALIDITY).plusSeconds(1)))
                .isFalse();
        assertThat(LogProtocol.isSigned(key, "another".getBytes(UTF_8), signature, now))
                .isFalse();
        assertThat(LogProtocol.isSigned(key, request, "9" + signature, now)).isFalse();
        assertThat(LogProtocol.isSigned(key, request, null, now)).isFalse();
        assertThat(LogProtocol.isSigned(ClusterKey.generate(agent.resolve("other")), request, signature, now))
                .isFalse();
    }

    @Test
    void aRequestCannotNameAPath() {
        assertThatThrownBy(() -> new LogRequest("../1-2", LogQuery.ALL, LogCursor.START))
                .hasMessageContaining("never a path");
    }

    private Path folder() {
        return JobLog.jobsFolder(agent).resolve(JOB.folder());
    }

    private JobLog log(long limit) {
        return new JobLog(folder(), limit);
    }

    private static OutputStream open(JobLog log, int index) {
        return log.open(PHASE, new AttemptId(PHASE.id(), index, 1));
    }

    private static void print(JobLog log, int index, String text) throws IOException {
        try (OutputStream attempt = open(log, index)) {
            attempt.write(text.getBytes(UTF_8));
        }
    }

    private Map<Integer, String> readAll(Integer tail) throws IOException {
        cursor = LogCursor.START;
        return readNew(tail);
    }

    /** What is new since the last read, by task, in the order in which it came. */
    private Map<Integer, String> readNew(Integer tail) throws IOException {
        LogRequest request = new LogRequest(JOB.folder(), new LogQuery(null, null, null, null, tail), cursor);
        ByteArrayOutputStream wire = new ByteArrayOutputStream();
        LogProtocol.answer(agent, LogProtocol.encode(request), wire);
        Map<Integer, String> logs = new LinkedHashMap<>();
        try (LogStream answer = new LogProtocol.Answer(new ByteArrayInputStream(wire.toByteArray()))) {
            for (LogStream.Fragment next = answer.next(); next != null; next = answer.next()) {
                logs.merge(
                        next.key().index(),
                        new String(next.bytes().array(), StandardCharsets.ISO_8859_1),
                        String::concat);
            }
            cursor = answer.cursor();
        }
        return logs;
    }
}
