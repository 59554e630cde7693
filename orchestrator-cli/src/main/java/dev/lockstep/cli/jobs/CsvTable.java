package dev.lockstep.cli.jobs;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import dev.lockstep.cli.common.Terminal;
import dev.lockstep.client.internal.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.jspecify.annotations.Nullable;

/** Streams rows as CSV. The columns are fields of the rows' JSON, so both formats have the same names and values. */
final class CsvTable {
    private static final CSVFormat FORMAT =
            CSVFormat.RFC4180.builder().setRecordSeparator('\n').get();

    /** What a spreadsheet may run, also after a semicolon or a tab if it takes those for the separator. */
    private static final Pattern FORMULA = Pattern.compile("(?<=^|[;\t\r\n])(?=[ \"]*+[=+@-])");

    private static final Pattern NUMBER = Pattern.compile("[+-]?\\d+(\\.\\d+)?");

    private final Terminal terminal;
    private final List<String> columns;

    /** Prints the header. {@code columns} are parted by spaces. */
    CsvTable(Terminal terminal, String columns) {
        this.terminal = terminal;
        this.columns = Splitter.on(' ').splitToList(columns);
        print(this.columns.stream());
    }

    void add(Object row) {
        JsonNode fields = Json.MAPPER.valueToTree(row);
        print(columns.stream().map(fields::required).map(value -> value.isNull() ? null : asText(value.asText())));
    }

    /** An apostrophe keeps a cell from becoming a formula. */
    private static String asText(String cell) {
        return NUMBER.matcher(cell).matches() ? cell : FORMULA.matcher(cell).replaceAll("'");
    }

    private void print(Stream<@Nullable String> cells) {
        StringBuilder line = new StringBuilder();
        try {
            FORMAT.printRecord(line, cells.toArray());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        terminal.print(line.toString());
    }
}
