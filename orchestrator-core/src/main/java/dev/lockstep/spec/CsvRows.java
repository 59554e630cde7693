package dev.lockstep.spec;

import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.input.ProxyReader;
import org.jspecify.annotations.Nullable;

/** The rows of a CSV or TSV text that are not empty, one at a time, each with the line on which it starts. */
final class CsvRows {
    /** The parser holds a whole row, and a quote that is never closed makes one of the rest of the file. */
    private static final int ROW_CHARACTERS = 3 * Limits.VALUE_BYTES;

    private final CSVParser parser;
    private final Iterator<CSVRecord> records;
    private long line = 1;
    private long characters;
    private long charactersBeforeRow;

    record Row(long line, List<String> cells) {}

    CsvRows(Reader text, char separator) throws IOException {
        Reader bounded = new ProxyReader(text) {
            @Override
            protected void afterRead(int count) {
                requireWithinLimits(Math.max(0, count));
            }
        };
        parser = CSVFormat.RFC4180.builder().setDelimiter(separator).get().parse(bounded);
        records = parser.iterator();
    }

    private void requireWithinLimits(int read) {
        characters += read;
        if (characters > ItemList.MOST_CHARACTERS) {
            throw ItemList.tooLarge();
        }
        if (characters - charactersBeforeRow > ROW_CHARACTERS) {
            throw new RefusedException(ItemList.tooLong(line).getMessage() + ", or has a quote that is never closed");
        }
    }

    /** Null at the end. */
    @Nullable
    Row next() throws IOException {
        try {
            while (records.hasNext()) {
                Row row = new Row(line, List.of(records.next().values()));
                line = parser.getCurrentLineNumber() + 1;
                charactersBeforeRow = characters;
                if (!row.cells().stream().allMatch(String::isBlank)) {
                    return row;
                }
            }
            return null;
        } catch (UncheckedIOException e) {
            if (e.getCause() instanceof CSVException) {
                throw new RefusedException(
                        "line " + line + " has a cell that starts with a quote but does not end with one; put the whole"
                                + " cell in quotes, and double those inside it",
                        e);
            }
            throw e.getCause();
        }
    }
}
