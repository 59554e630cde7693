package dev.lockstep.spec.syntax;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The part of a line that its writer meant as one text, though YAML found syntax in it. Offsets count chars. */
record UnquotedText(String line, int start, int end, boolean inBrackets) {
    private static final int LONGEST = 500;
    private static final Pattern BEFORE_VALUE = Pattern.compile("\\s*+(?:-\\s++)*+(?:[\\w.-]++:\\s++)?");
    private static final Pattern QUOTED = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|'[^']*+'");

    /** The value, or the entry of a list or map in brackets, that has the character at {@code at}. */
    static Optional<UnquotedText> around(String line, int at) {
        Matcher before = BEFORE_VALUE.matcher(line);
        if (at >= line.length() || !before.lookingAt() || before.end() > at) {
            return Optional.empty();
        }
        int value = before.end();
        // A line with no key and no dash goes on with a list that was opened above.
        boolean continued = line.substring(0, value).isBlank();
        int start = entryStart(line, value, at);
        boolean inBrackets = continued || start > value;
        int end = inBrackets ? entryEnd(line, start) : line.length();
        String text = line.substring(start, end).replaceFirst("\\s#.*", "").stripTrailing();
        return text.isEmpty() || text.length() > LONGEST
                ? Optional.empty()
                : Optional.of(new UnquotedText(line, start, start + text.length(), inBrackets));
    }

    private static int entryStart(String line, int value, int error) {
        boolean continued = line.substring(0, value).isBlank();
        Deque<Integer> outer = new ArrayDeque<>();
        Matcher quoted = QUOTED.matcher(line);
        int start = value;
        for (int at = value; at < error; at++) {
            char c = line.charAt(at);
            boolean listed = continued || !outer.isEmpty();
            if (at == start && quoted.region(at, line.length()).lookingAt()) {
                at = quoted.end() - 1;
            } else if (at == start && (c == '[' || c == '{')) {
                outer.push(start);
                start++;
            } else if ((c == ']' || c == '}') && !outer.isEmpty()) {
                start = outer.pop();
            } else if (listed && endsEntry(line, start, at)) {
                start = at + 1;
            }
        }
        return start;
    }

    /** Blanks before an entry, the comma after one, and the colon after a key. */
    private static boolean endsEntry(String line, int start, int at) {
        return line.charAt(at) == ','
                || (at == start && Character.isWhitespace(line.charAt(at)))
                || (line.startsWith(": ", at) && line.substring(start, at).matches("[\\w\"'.-]+"));
    }

    private static int entryEnd(String line, int start) {
        int depth = 0;
        for (int at = start; at < line.length(); at++) {
            char c = line.charAt(at);
            depth += c == '[' || c == '{' ? 1 : 0;
            depth -= c == ']' || c == '}' ? 1 : 0;
            if (depth < 0 || (depth == 0 && c == ',')) {
                return at;
            }
        }
        return line.length();
    }

    String quoted() {
        return Wording.yamlQuote(line.substring(start, end));
    }

    String correctedLine() {
        return line.substring(0, start) + quoted() + line.substring(end);
    }
}
