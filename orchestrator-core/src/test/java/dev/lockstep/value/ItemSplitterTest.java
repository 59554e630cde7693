package dev.lockstep.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Output;
import dev.lockstep.spec.JobFile;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ItemSplitterTest {
    @TempDir
    Path folder;

    /** Stores an output as a worker does, and reads it back as the workers of a later phase do. */
    private static List<Bytes> itemsOf(byte[] written, boolean upgraded) throws IOException {
        SpillBuffer stored = SpillBuffer.of(Bytes.wrap(written));
        Output output = Output.of(stored, false, () -> upgraded);
        List<Bytes> items = new ArrayList<>();
        ItemSplitter.split(
                stored.open(0, output.bytes()),
                output.fileRules(),
                (item, length) -> items.add(Bytes.wrap(item).slice(0, length)));
        assertThat(items).hasSize(output.items());
        return items;
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsAnOutputAsTheSameBytesAreReadAsAnItemsFile(String encoding) throws IOException {
        Path job = Files.writeString(folder.resolve("job.yaml"), "phases: [{name: p, items_file: list, run: x}]");
        List<String> pieces = List.of("a", "é", "😀", " ", "\t", "\r", "\n", "\r\n", "x".repeat(5_000));
        Random random = new Random(1);
        for (int sample = 0; sample < 60; sample++) {
            String mark = encoding.equals("UTF-8") && sample % 2 == 0 ? "" : "\uFEFF";
            String text = random.ints(random.nextInt(30), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining());
            byte[] written = (mark + text + (sample % 3 == 0 ? "z" : "z\n")).getBytes(Charset.forName(encoding));
            Files.write(folder.resolve("list"), written);
            Items listed =
                    Items.fromTerminated(JobFile.read(job, Map.of()).items().get("p"));

            assertThat(itemsOf(written, true))
                    .isEqualTo(IntStream.range(0, listed.size())
                            .mapToObj(listed::get)
                            .toList());
        }
    }

    @Test
    void countsAsFormat1DoesWhileOlderAgentsMayReadTheOutput() throws IOException {
        byte[] written = "\uFEFF\na\rb\r\n\r\n".getBytes(UTF_8);

        assertThat(itemsOf(written, false)).map(Bytes::text).containsExactly("\uFEFF", "a\rb");
        assertThat(itemsOf(written, true)).map(Bytes::text).containsExactly("a", "b");
    }

    @Test
    void keepsBytesThatAreNotTextAndLinesThatNoVariableCanHold() throws IOException {
        String longest = "x".repeat(Limits.VALUE_BYTES);
        List<Bytes> items =
                itemsOf(("café\na\0b\n" + longest + "\r\n" + longest.repeat(9) + "\nlast").getBytes(ISO_8859_1), true);

        assertThat(items).hasSize(5);
        assertThat(items.get(0).array()).isEqualTo("café".getBytes(ISO_8859_1));
        assertThat(items.get(1).text()).isEqualTo("a\0b");
        assertThat(items.get(2).size()).isEqualTo(Limits.VALUE_BYTES);
        assertThat(items.get(3).size()).isBetween(Limits.VALUE_BYTES + 1, Limits.VALUE_BYTES + 2);
        assertThat(items.get(4).text()).isEqualTo("last");
    }

    @Test
    void findsDoneBehindAByteOrderMark() {
        assertThat(Output.of("\uFEFFdone\r\n".getBytes(UTF_8)).done()).isTrue();
        assertThat(Output.of("done.\n".getBytes(UTF_8)).done()).isFalse();
    }

    @Test
    void findsItemsInAnyOrderOnceTheyHaveMovedToAFile() throws IOException {
        SpillBuffer buffer = new SpillBuffer(() -> folder.resolve("items"));
        for (int item = 0; item < 100_000; item++) {
            buffer.write((item + "\n").getBytes(UTF_8));
        }
        Items items = new Items(buffer, '\n');

        assertThat(items.size()).isEqualTo(100_000);
        assertThat(IntStream.concat(IntStream.of(99_999, 5, 4, 4, 0), new Random(1).ints(2_000, 0, 100_000)))
                .allMatch(index -> items.get(index).text().equals(String.valueOf(index)));
        assertThat(folder).isEmptyDirectory();
        items.discard();
    }
}
