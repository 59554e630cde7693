package dev.lockstep.spec.syntax;

import dev.lockstep.value.Text;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Pieces of messages. */
public final class Wording {
    public static final String PARAMETER_KEYS =
            "only count, range, parallel, min_workers, repeat, items_file, items_table and each_file may be exactly $PARAM";

    private static final int QUOTED_CHARACTERS = 80;

    private Wording() {}

    /** A user's text, short and on one line. */
    public static String quote(String text) {
        return "'" + Text.printable(Text.abbreviate(text, QUOTED_CHARACTERS)) + "'";
    }

    /** The text as it must be typed for YAML to leave it alone. */
    static String yamlQuote(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    /** "a, b or c". */
    static String either(List<String> words) {
        int last = words.size() - 1;
        return last == 0 ? words.get(0) : String.join(", ", words.subList(0, last)) + " or " + words.get(last);
    }

    /** "; did you mean 'retries'?", or nothing if no candidate is near. */
    public static String suggestion(String typed, Collection<String> candidates) {
        return nearest(typed, candidates).map(Wording::didYouMean).orElse("");
    }

    public static String didYouMean(String word) {
        return "; did you mean " + quote(word) + "?";
    }

    public static Optional<String> nearest(String typed, Collection<String> candidates) {
        String folded = typed.toLowerCase(Locale.ROOT);
        int best = Math.min(3, Math.max(1, typed.length() / 3)) + 1;
        String nearest = null;
        for (String candidate : candidates) {
            if (Math.abs(candidate.length() - folded.length()) < best) {
                int edits = edits(folded, candidate.toLowerCase(Locale.ROOT));
                nearest = edits < best ? candidate : nearest;
                best = Math.min(best, edits);
            }
        }
        return Optional.ofNullable(nearest);
    }

    /** Edit distance, in which swapping two neighbours is one edit: it is the commonest typo. */
    private static int edits(String from, String to) {
        int[][] cost = new int[from.length() + 1][to.length() + 1];
        for (int i = 0; i <= from.length(); i++) {
            for (int j = 0; j <= to.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int replace = cost[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                if (i > 1
                        && j > 1
                        && from.charAt(i - 1) == to.charAt(j - 2)
                        && from.charAt(i - 2) == to.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[from.length()][to.length()];
    }
}
