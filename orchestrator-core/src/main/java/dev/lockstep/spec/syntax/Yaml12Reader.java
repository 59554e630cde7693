package dev.lockstep.spec.syntax;

import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.util.BitSet;
import org.yaml.snakeyaml.reader.StreamReader;

/**
 * Lets SnakeYAML, which reads YAML 1.1, take four forms that YAML 1.2 allows: a tab between tokens, a {@code ?} in text
 * inside brackets, a {@code :} that starts such text, and the escape {@code \/}.
 *
 * <p>SnakeYAML's scanner decides by {@code peek()} what starts here, finds where it ends by {@code peek(n)}, and then
 * copies the text by {@code prefix}. So showing other characters to the first two changes no value and no position.
 */
final class Yaml12Reader extends StreamReader {
    /** A character with no special meaning to the scanner, which may be part of any plain text, anchor or tag. */
    private static final char ORDINARY = '~';

    private static final String SLASH_IN_HEX = "2F";

    private final Problems problems;

    // Each holds indexes of code points.
    private final BitSet separatingTabs = new BitSet();
    private final BitSet tabsOfEmptyLines = new BitSet();
    private final BitSet textStarts = new BitSet();
    private final BitSet escaped = new BitSet();

    /** Whether the scanner has been shown {@code \x} for {@code \/}, and has yet to pass the two digits. */
    private boolean inSlashEscape;

    Yaml12Reader(String text, Problems problems) {
        super(text);
        this.problems = problems;
        int indentStart = 0;
        int lastVisible = '\n';
        for (int at = 0, index = 0; at < text.length(); at = text.offsetByCodePoints(at, 1), index++) {
            char c = text.charAt(at);
            mark(escaped, index + 1, c == '\\');
            if (c == ' ' || c == '\t') {
                mark(separatingTabs, index, c == '\t' && indentStart < 0);
                continue;
            }
            boolean endsLine = c == '\n' || c == '\r';
            if (indentStart >= 0 && (endsLine || c == '#')) {
                tabsOfEmptyLines.set(indentStart, index);
            }
            mark(textStarts, index, startsText(text, at, lastVisible));
            indentStart = endsLine ? index + 1 : -1;
            lastVisible = endsLine ? lastVisible : c;
        }
    }

    private static void mark(BitSet set, int index, boolean applies) {
        if (applies) {
            set.set(index);
        }
    }

    /** After a key, as in {@code "a":1}, a colon still ends the key. */
    private static boolean startsText(String text, int at, int lastVisible) {
        char c = text.charAt(at);
        return (c == '?' || c == ':')
                && "[,:".indexOf(lastVisible) >= 0
                && at + 1 < text.length()
                && " \t\r\n,[]{}".indexOf(text.charAt(at + 1)) < 0;
    }

    @Override
    public int peek() {
        int c = super.peek();
        if (escaped.get(getIndex())) {
            // Only in double quotes does the scanner stop at the character after a backslash.
            inSlashEscape = c == '/';
            return inSlashEscape ? 'x' : c;
        }
        if (textStarts.get(getIndex())) {
            return ORDINARY;
        }
        return separatingTabs.get(getIndex()) ? ' ' : c;
    }

    @Override
    public int peek(int ahead) {
        // SnakeYAML's time is quadratic in the length of one word, so one far past the limit is not read to its end.
        if (ahead > 2 * Limits.VALUE_BYTES) {
            throw problems.fatal(getMark(), "this text is over the limit of " + Text.size(Limits.VALUE_BYTES));
        }
        int c = super.peek(ahead);
        int index = getIndex() + ahead;
        if (c == '\t' && (separatingTabs.get(index) || tabsOfEmptyLines.get(index))) {
            return ' ';
        }
        return c == '?' ? ORDINARY : c;
    }

    @Override
    public String prefix(int length) {
        return inSlashEscape ? SLASH_IN_HEX : super.prefix(length);
    }

    @Override
    public void forward(int length) {
        if (inSlashEscape && length == SLASH_IN_HEX.length()) {
            inSlashEscape = false;
        } else {
            super.forward(length);
        }
    }
}
