package dev.lockstep.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ItemsTest {
    private static List<String> texts(Items items) {
        return IntStream.range(0, items.size())
                .mapToObj(index -> items.get(index).text())
                .toList();
    }

    @Test
    void takesNonBlankLinesWithoutTheirEndings() {
        assertThat(texts(Items.fromLines(Bytes.of("\n a \r\n \t\r\n\nb\nlast"))))
                .containsExactly(" a ", "b", "last");
    }

    @Test
    void findsEveryStoredItemEmptyOnesIncluded() {
        List<String> items = IntStream.range(0, 100)
                .mapToObj(index -> index % 7 == 0 ? "" : "line\n" + index)
                .toList();

        assertThat(texts(Items.fromTerminated(Bytes.of(String.join("\0", items) + "\0"))))
                .isEqualTo(items);
    }
}
