package dev.lockstep.job.definition;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.value.Bytes;
import java.io.ByteArrayOutputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** How a row of {@code items_table} is stored as one item: its cells in UTF-8, parted by a byte that UTF-8 never uses. */
public final class TableRows {
    private static final byte SEPARATOR = (byte) 0xff;

    private TableRows() {}

    public static byte[] encode(List<String> cells) {
        ByteArrayOutputStream row = new ByteArrayOutputStream();
        for (int column = 0; column < cells.size(); column++) {
            if (column > 0) {
                row.write(SEPARATOR);
            }
            row.writeBytes(cells.get(column).getBytes(UTF_8));
        }
        return row.toByteArray();
    }

    /** The first of the stored rows, each of which ends with a NUL. */
    public static Map<String, String> first(List<String> columns, Bytes rows) {
        int end = 0;
        while (rows.array()[end] != 0) {
            end++;
        }
        return decode(columns, rows.slice(0, end));
    }

    /** The cells by their variables, in the order of the columns. */
    static Map<String, String> decode(List<String> columns, Bytes row) {
        Map<String, String> cells = new LinkedHashMap<>();
        int start = 0;
        for (String column : columns) {
            int end = start;
            while (end < row.size() && row.array()[end] != SEPARATOR) {
                end++;
            }
            cells.put(column, row.slice(start, end).text());
            start = end + 1;
        }
        return cells;
    }
}
