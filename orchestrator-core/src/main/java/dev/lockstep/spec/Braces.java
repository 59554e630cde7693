package dev.lockstep.spec;

import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Expands the {@code {a,b}} in a pattern, before anything is matched. An alternative may hold slashes and more braces. */
final class Braces {
    private static final int MOST_PATTERNS = 1_000;

    private Braces() {}

    static List<String> expand(String glob) {
        List<String> done = new ArrayList<>();
        Deque<String> left = new ArrayDeque<>(List.of(glob));
        while (!left.isEmpty()) {
            String pattern = left.pop();
            List<Integer> marks = marksOfFirstGroup(pattern, glob);
            if (marks.isEmpty()) {
                done.add(pattern);
            }
            for (int next = 1; next < marks.size(); next++) {
                left.push(pattern.substring(0, marks.get(0))
                        + pattern.substring(marks.get(next - 1) + 1, marks.get(next))
                        + pattern.substring(marks.get(marks.size() - 1) + 1));
                if (done.size() + left.size() > MOST_PATTERNS) {
                    throw new RefusedException(
                            "its braces make more than the limit of " + Text.count(MOST_PATTERNS, "pattern"));
                }
            }
        }
        return done;
    }

    /** The positions of the first opening brace, of its own commas and of its closing brace; none if there is no brace. */
    private static List<Integer> marksOfFirstGroup(String pattern, String glob) {
        List<Integer> marks = new ArrayList<>();
        int depth = 0;
        for (int at = 0; at < pattern.length(); at += pattern.charAt(at) == '\\' ? 2 : 1) {
            char next = pattern.charAt(at);
            depth += next == '{' ? 1 : 0;
            if (depth == 1 && "{,}".indexOf(next) >= 0) {
                marks.add(at);
            }
            if (next == '}' && depth > 0 && --depth == 0) {
                break;
            }
        }
        if (depth > 0 || marks.size() == 2) {
            throw new RefusedException(Wording.quote(glob)
                    + " is not a pattern: braces hold a list, as in '{png,jpg}'; write '\\{' for the character");
        }
        return marks;
    }
}
