package dev.lockstep.spec;

import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** Tells from the start of a table whether tabs, commas or semicolons part its cells. */
final class CsvSeparator {
    private static final List<Character> CANDIDATES = List.of('\t', ',', ';');
    private static final int SAMPLED_ROWS = 50;

    /** Excel's way to name the separator, on a line above the header. */
    static final Pattern DECLARATION = Pattern.compile("sep=([\t,;])[\r\n]");

    /** The number of cells in each of the first rows, if this is the separator. */
    private record Reading(char separator, List<Integer> widths) {
        boolean splits(int row) {
            return widths.size() > row && widths.get(row) > 1;
        }

        long rowsLikeTheFirst() {
            return widths.stream().filter(widths.get(0)::equals).count();
        }
    }

    private CsvSeparator() {}

    static char of(String start) throws IOException {
        List<Reading> readings = new ArrayList<>();
        for (char separator : CANDIDATES) {
            readings.add(read(start, separator));
        }
        List<Reading> best = readings.stream()
                .filter(reading -> reading.splits(0))
                .sorted(Comparator.comparingLong(Reading::rowsLikeTheFirst).reversed())
                .toList();
        if (best.isEmpty()) {
            // One column, or a title. In the second case this makes the row below it too long, which is reported.
            return readings.stream()
                    .filter(reading -> reading.splits(1))
                    .map(Reading::separator)
                    .findFirst()
                    .orElse(',');
        }
        // Cells often hold commas and semicolons, but hardly ever tabs.
        if (best.size() > 1
                && best.get(0).separator() != '\t'
                && best.get(0).rowsLikeTheFirst() == best.get(1).rowsLikeTheFirst()) {
            throw new RefusedException(
                    "its cells may be parted by commas or by semicolons; say which with a first line 'sep=,' or 'sep=;'");
        }
        return best.get(0).separator();
    }

    private static Reading read(String start, char separator) throws IOException {
        List<Integer> widths = new ArrayList<>();
        CsvRows rows = new CsvRows(new StringReader(start), separator);
        try {
            for (CsvRows.Row row = rows.next(); row != null && widths.size() < SAMPLED_ROWS; row = rows.next()) {
                widths.add(row.cells().size());
            }
        } catch (RefusedException endOfThisReading) {
            // The separator is wrong, or the sample ends inside a cell. The rows before that still count.
        }
        return new Reading(separator, widths);
    }
}
