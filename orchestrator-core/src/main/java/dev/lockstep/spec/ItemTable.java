package dev.lockstep.spec;

import dev.lockstep.job.definition.TableRows;
import dev.lockstep.spec.syntax.SyntaxErrors;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import org.apache.commons.io.IOUtils;

/** Reads an {@code items_table}: a header that names the variables, then one item per row. */
final class ItemTable {
    private static final int SAMPLED_CHARACTERS = 128 * Limits.KIB;
    private static final int MOST_COLUMNS = 1_000;

    private final CsvRows.Row header;

    /** By position. A column without a heading has none, and must be empty. */
    private final Map<Integer, String> variables = new LinkedHashMap<>();

    private boolean hasRows;

    private ItemTable(CsvRows.Row header) {
        this.header = header;
        if (header.cells().stream().filter(cell -> !cell.isBlank()).count() > MOST_COLUMNS) {
            throw new RefusedException("it is over the limit of " + Text.count(MOST_COLUMNS, "column"));
        }
        Map<String, String> headings = new HashMap<>();
        for (int column = 0; column < header.cells().size(); column++) {
            String heading = header.cells().get(column);
            if (!heading.isBlank()) {
                String variable = variableFor(heading);
                String other = headings.put(variable, heading);
                if (other != null) {
                    throw new RefusedException("line " + header.line() + ": the columns " + Wording.quote(other)
                            + " and " + Wording.quote(heading) + " would both be $" + variable + "; rename one");
                }
                variables.put(column, variable);
            }
        }
    }

    static void read(Reader file, ItemList.Builder items) throws IOException {
        BufferedReader text = new BufferedReader(file);
        char[] sample = new char[SAMPLED_CHARACTERS];
        text.mark(sample.length + 1);
        String start = new String(sample, 0, IOUtils.read(text, sample));
        text.reset();
        Matcher declared = CsvSeparator.DECLARATION.matcher(start);
        boolean declares = declared.lookingAt();
        CsvRows rows = new CsvRows(text, declares ? declared.group(1).charAt(0) : CsvSeparator.of(start));
        if (declares) {
            rows.next();
        }
        CsvRows.Row header = rows.next();
        if (header == null) {
            throw new RefusedException("it is empty; a table starts with a line that names its columns");
        }
        ItemTable table = new ItemTable(header);
        items.setColumns(List.copyOf(table.variables.values()));
        for (CsvRows.Row row = rows.next(); row != null; row = rows.next()) {
            items.add(TableRows.encode(table.namedCells(row)), row.line());
        }
    }

    private static String variableFor(String heading) {
        String name = Normalizer.normalize(heading.strip(), Normalizer.Form.NFC)
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^a-z0-9]", "_");
        return Character.isDigit(name.charAt(0)) ? "_" + name : name;
    }

    private List<String> namedCells(CsvRows.Row row) {
        List<String> named = new ArrayList<>();
        for (int column = 0; column < row.cells().size(); column++) {
            String cell = row.cells().get(column);
            if (cell.indexOf('\0') >= 0) {
                throw new RefusedException("line " + row.line() + ": " + SyntaxErrors.forbidden('\0'));
            }
            if (variables.containsKey(column)) {
                named.add(cell.replace("\r\n", "\n"));
            } else if (!cell.isBlank()) {
                throw mismatch(
                        row,
                        column < header.cells().size()
                                ? "has a value in column " + (column + 1) + ", which has no name in the header on line "
                                        + header.line()
                                : widthOf(row) + "; a cell that holds the separator needs quotes");
            }
        }
        if (named.size() < variables.size()) {
            throw mismatch(row, widthOf(row));
        }
        hasRows = true;
        return named;
    }

    private String widthOf(CsvRows.Row row) {
        return "has " + Text.count(row.cells().size(), "cell") + ", but the header on line " + header.line() + " has "
                + header.cells().size();
    }

    private RefusedException mismatch(CsvRows.Row row, String problem) {
        return new RefusedException("line " + row.line() + " " + problem
                + (hasRows && variables.size() > 1 ? "" : "; if line " + header.line() + " is a title, delete it"));
    }
}
