package dev.lockstep.spec.syntax;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;

class Yaml12ReaderTest {
    private static final List<String> STARTS = List.of("k: ", "k:\n  - ", "k: |\n  ", "k: >\n  ", "k: \"", "k: '");
    private static final List<String> PIECES = List.of(
            "a", "b", "😀", " ", "\t", "\n", "\n  ", "?", ":", ",", "#", "\\", "/", "\"", "'", "\nj: ", "\n  - ");

    /** Brackets are left out: in them YAML 1.1 takes '?' for the start of a key, which is what the reader changes. */
    @Test
    void whatSnakeYamlReadsByItselfKeepsItsValuesAndPositions() {
        Random random = new Random(1);
        int read = 0;
        for (int count = 0; count < 20_000; count++) {
            String text = STARTS.get(random.nextInt(STARTS.size()))
                    + Stream.generate(() -> PIECES.get(random.nextInt(PIECES.size())))
                            .limit(random.nextInt(8))
                            .collect(Collectors.joining());
            Optional<List<String>> plain = events(new StreamReader(text));
            if (plain.isPresent()) {
                read++;
                assertThat(events(new Yaml12Reader(text, new Problems("job.yaml"))))
                        .as(text)
                        .isEqualTo(plain);
            }
        }
        assertThat(read).isGreaterThan(5_000);
    }

    private static Optional<List<String>> events(StreamReader reader) {
        List<String> events = new ArrayList<>();
        try {
            Parser parser = new ParserImpl(reader, new LoaderOptions());
            while (!parser.checkEvent(Event.ID.StreamEnd)) {
                Event event = parser.getEvent();
                events.add(event + " at " + event.getStartMark().getIndex());
            }
            return Optional.of(events);
        } catch (YAMLException e) {
            return Optional.empty();
        }
    }
}
