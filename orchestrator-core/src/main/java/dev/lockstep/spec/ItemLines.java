package dev.lockstep.spec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.spec.syntax.SyntaxErrors;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.io.Reader;

/** Reads an {@code items_file}: one item per non-blank line. It stops as soon as a limit is exceeded. */
final class ItemLines {
    private final ItemList.Builder items;
    private final StringBuilder line = new StringBuilder();
    private int number = 1;

    private ItemLines(ItemList.Builder items) {
        this.items = items;
    }

    static void read(Reader text, ItemList.Builder items) throws IOException {
        ItemLines lines = new ItemLines(items);
        char[] buffer = new char[64 * Limits.KIB];
        long characters = 0;
        for (int read = text.read(buffer); read >= 0; read = text.read(buffer)) {
            for (int at = 0; at < read; at++) {
                lines.accept(buffer[at]);
            }
            characters += read;
            if (characters > ItemList.MOST_CHARACTERS) {
                throw ItemList.tooLarge();
            }
        }
        lines.endLine();
    }

    private void accept(char character) throws IOException {
        if (character == '\n' || character == '\r') {
            endLine();
            number += character == '\n' ? 1 : 0;
        } else if (character == '\0') {
            throw new RefusedException("line " + number + ": " + SyntaxErrors.forbidden(character));
        } else if (line.append(character).length() > Limits.VALUE_BYTES) {
            throw ItemList.tooLong(number);
        }
    }

    private void endLine() throws IOException {
        if (!isBlank()) {
            items.add(line.toString().getBytes(UTF_8), number);
        }
        line.setLength(0);
    }

    private boolean isBlank() {
        for (int at = 0; at < line.length(); at++) {
            if (line.charAt(at) != ' ' && line.charAt(at) != '\t') {
                return false;
            }
        }
        return true;
    }
}
