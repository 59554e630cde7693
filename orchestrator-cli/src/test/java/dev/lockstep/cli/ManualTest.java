package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Streams;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** Keeps the command reference in step with the commands. */
class ManualTest {
    @Test
    void everyCommandAndOptionIsInTheReference() throws IOException {
        String reference = Files.readString(Path.of("../docs/commands.md"));

        assertThat(namesIn(Main.allCommands()).distinct().filter(name -> !reference.contains(name)))
                .isEmpty();
    }

    private static Stream<String> namesIn(CommandLine command) {
        Stream<String> options = command.getCommandSpec().options().stream()
                .filter(option -> !option.hidden())
                .map(option -> option.longestName());
        return Streams.concat(
                Stream.of(command.getCommandSpec().qualifiedName()),
                options,
                command.getSubcommands().values().stream().flatMap(ManualTest::namesIn));
    }
}
