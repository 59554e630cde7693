package dev.lockstep.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.connection.MemorySession;
import dev.lockstep.connection.MemoryStore;
import dev.lockstep.store.Layout;
import dev.lockstep.value.Bytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventReaderTest {
    @TempDir
    Path folder;

    private final MemorySession tree = new MemoryStore().open();
    private final List<String> lines = new ArrayList<>();
    private final Set<String> away = new HashSet<>();
    private final Deque<Runnable> meanwhile = new ArrayDeque<>();

    private EventWriter elect(String coordinator, long at) {
        Term term = Term.starting(coordinator, at);
        new Terms(tree).add(term, Layout.ELECTION);
        return EventWriter.start(new EventFiles(folder.resolve(coordinator)), term);
    }

    private void term(String coordinator, long at, String... jobs) {
        try (EventWriter writer = elect(coordinator, at)) {
            Stream.of(jobs).forEach(job -> writer.add(new CoordinatorEvent(at + 1, job, null, null, job)));
        }
    }

    private EventReader reader(String job, long from) {
        EventSource source = (term, query) -> {
            if (away.contains(term.coordinator())) {
                throw new IOException("it is away");
            }
            return new EventFiles(folder.resolve(term.coordinator())).read(query);
        };
        return new EventReader(
                tree, source, new EventReader.Selection(job, from, from, Long.MAX_VALUE), new EventReader.Sink() {
                    @Override
                    public void accept(EventReader.Line line) {
                        lines.add(line.text());
                    }

                    @Override
                    public void onCaughtUp() {
                        Optional.ofNullable(meanwhile.poll()).ifPresent(Runnable::run);
                    }
                });
    }

    @Test
    void termsComeInTheOrderOfTheirElectionsWhateverTheirClocks() throws IOException {
        term("a", 9_000, "one", "two");
        term("b", 1_000, "one");

        assertThat(reader(null, 0).read()).isTrue();
        assertThat(reader("one", 0).read()).isTrue();

        assertThat(lines).containsExactly("one", "two", "one", "one", "one");
    }

    @Test
    void aStretchThatCannotBeReadIsNamedUnlessItIsNotWanted() throws IOException {
        term("a", 1_000, "one");
        term("b", 5_000, "two");
        away.add("a");

        assertThat(reader(null, 0).read()).isFalse();
        assertThat(reader(null, 5_001).read()).isTrue();

        assertThat(lines)
                .containsExactly(
                        "cannot read the lines of coordinator a from 1970-01-01T00:00:01Z to 1970-01-01T00:00:05Z: it is away",
                        "two",
                        "two");
    }

    @Test
    void followingWaitsForACoordinatorThatIsAwayAndDoublesNoLine() throws Exception {
        term("a", 1_000, "one");
        meanwhile.addAll(List.of(() -> away.add("a"), away::clear, () -> term("b", 5_000, "two")));

        assertThat(reader(null, 0).follow(meanwhile::isEmpty)).isTrue();

        assertThat(lines).containsExactly("one", "two");
    }

    @Test
    void aLongTermIsReadWholeAcrossPagesAndItsDeletedStartIsNamed() throws IOException {
        Term term = Term.starting("a", 1_000);
        new Terms(tree).add(term, Layout.ELECTION);
        EventFiles files = new EventFiles(folder.resolve("a"));
        String line = new CoordinatorEvent(2_000, null, null, null, "é".repeat(400)).toLine(0);
        Files.writeString(files.create(term.id(), 500), line.repeat(3_000) + "2000\tcut sh");
        Files.writeString(files.create(term.id(), 9_000_000), line);

        assertThat(reader(null, 0).read()).isFalse();

        assertThat(lines.get(0)).endsWith("to 1970-01-01T00:00:02Z: its agent no longer has them");
        assertThat(lines.subList(1, lines.size())).hasSize(3_001).containsOnly("é".repeat(400));
    }

    @Test
    void anAnswerThatIsCutShortCountsAsAnAgentThatCannotBeReached() {
        for (String part : List.of("", "{", "{\"events\":[")) {
            assertThatThrownBy(() -> EventSource.pageOf(Bytes.of(part)))
                    .isInstanceOf(IOException.class)
                    .hasMessageContaining("cut short");
        }
    }
}
