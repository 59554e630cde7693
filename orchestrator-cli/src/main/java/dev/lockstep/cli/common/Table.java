package dev.lockstep.cli.common;

import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows of text in aligned columns. Control characters are escaped, so cells may hold users' text. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();
    private final int[] widths;

    public Table(String... headings) {
        widths = new int[headings.length];
        add((Object[]) headings);
    }

    /** Adds a row with a cell per heading. A null cell shows as a dash. */
    public void add(@Nullable Object... cells) {
        List<String> row = new ArrayList<>();
        for (Object cell : cells) {
            String text = cell == null ? "-" : Text.printable(cell.toString());
            widths[row.size()] = Math.max(widths[row.size()], width(text));
            row.add(text);
        }
        rows.add(row);
    }

    /** Prints the rows added since the last call. Columns only ever widen, so a long table can stream. */
    public void printTo(Terminal terminal) {
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < row.size(); column++) {
                String cell = row.get(column);
                line.append(cell).append(" ".repeat(widths[column] - width(cell) + 2));
            }
            terminal.print(line.toString().stripTrailing() + "\n");
        }
        rows.clear();
        terminal.flush();
    }

    private static int width(String text) {
        return text.codePointCount(0, text.length());
    }
}
