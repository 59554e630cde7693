package dev.lockstep.spec;

import dev.lockstep.job.definition.TableRows;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Bytes;
import java.util.Collection;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.nodes.ScalarNode;

/**
 * Warns of valid values that probably do not mean what their writer expects, such as a {@code $NAME} in {@code env}.
 */
final class LikelyMistakes {
    private static final Pattern EXPANSION =
            Pattern.compile("\\$\\{[^}\\s]{1,64}}|\\$[A-Za-z_]\\w*|\\$\\([^)]{1,64}\\)|^~(?=/)");
    private static final int MOST_NAMED = 5;

    private static final Pattern DASHED = Pattern.compile("(\\d{1,18}) ?[-–] ?(\\d{1,18})(?:[:%/]\\d+)?");
    private static final Pattern RANGE =
            Pattern.compile("(?:-?\\d[\\d.-]{0,20}|[A-Za-z]) ?(?:\\.\\.[.=<]?|…| to ) ?(?:-?\\d[\\d.-]{0,20}|[A-Za-z])"
                    + "|\\.\\.\\.|…|range\\(\\d.*|\\$\\(seq .*");
    private static final Pattern BRACES = Pattern.compile("\\{-?\\w{1,20}\\.\\.-?\\w{1,20}(?:\\.\\.\\d{1,20})?}");

    private static final Pattern THOUSANDS =
            Pattern.compile("(?:0|[1-9]\\d*)-[1-9]\\d{0,2}(?:,\\d{3})?,0\\d\\d(?::\\d+)?");

    private LikelyMistakes() {}

    /** For the value of a variable. */
    static void checkVariable(Value value, String text) {
        List<String> found = EXPANSION
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .distinct()
                .limit(MOST_NAMED)
                .toList();
        if (!found.isEmpty()) {
            value.warn(String.join(" and ", found) + (found.size() == 1 ? " is" : " are") + " not expanded in "
                    + value.key() + ", which tasks get as typed; to build a value, export it in 'run'");
        }
    }

    /** For {@code items} and the lists of a matrix. Each list gets at most one warning of a kind. */
    static void checkList(List<Value> entries) {
        entries.stream()
                .filter(entry -> isRange(text(entry)))
                .findFirst()
                .ifPresent(entry ->
                        entry.warn(Wording.quote(text(entry)) + " is one value, not a range; " + rangeAdvice(entry)));
        for (int at = 1; at < entries.size(); at++) {
            if (isCutUrl(entries.get(at - 1), entries.get(at))) {
                String whole = text(entries.get(at - 1)) + "," + text(entries.get(at));
                entries.get(at - 1)
                        .warn("a comma ends this entry; if it is part of the URL, put the whole in quotes: "
                                + Wording.quote(whole));
                return;
            }
        }
    }

    private static String rangeAdvice(Value entry) {
        String example = text(entry).matches("\\d+-\\d+(:\\d+)?") ? text(entry) : "1-100";
        return entry.key().equals("items")
                ? "for a task per number, write 'range: " + example + "' in place of 'items'"
                : "list the values, or give the phase 'range: " + example + "', which sets ITEM";
    }

    /** For {@code range}, where 1-10,000 is eleven numbers. */
    static void checkRange(Value range) {
        if (THOUSANDS.matcher(text(range)).matches()) {
            range.warn("a comma separates the parts of a range; if it marks thousands here, write "
                    + Wording.quote(text(range).replace(",", "")));
        }
    }

    private static String text(Value entry) {
        return entry.node() instanceof ScalarNode scalar ? scalar.getValue() : "";
    }

    /** A pair whose second number is not the higher, such as the month 2026-01, is not taken for a range. */
    private static boolean isRange(String text) {
        Matcher dashed = DASHED.matcher(text);
        return dashed.matches()
                ? Long.parseLong(dashed.group(1)) < Long.parseLong(dashed.group(2))
                : RANGE.matcher(text).matches() || BRACES.matcher(text).find();
    }

    private static boolean isCutUrl(Value entry, Value next) {
        return entry.node() instanceof ScalarNode url
                && next.node() instanceof ScalarNode rest
                && url.isPlain()
                && url.getValue().contains("://")
                && !rest.getValue().contains("://")
                && url.getEndMark().getIndex() + 1 == rest.getStartMark().getIndex();
    }

    /** A trailing space is invisible and rarely meant. It is only a warning, because a file's name may end in one. */
    static void checkItems(Value source, String phase, Bytes items) {
        byte[] text = items.array();
        for (int at = 0, index = 0; at < text.length; at++) {
            if (at > 0 && text[at] == 0 && (text[at - 1] == ' ' || text[at - 1] == '\t')) {
                source.warn(
                        "the item of " + phase + "[" + index + "] ends in a space; items are used as they are written");
                return;
            }
            index += text[at] == 0 ? 1 : 0;
        }
    }

    /** In a table that was typed as "a, b", the space is part of the cell. */
    static void checkTable(Value source, ItemList table) {
        Collection<String> cells = table.count() == 0
                ? List.of()
                : TableRows.first(table.columns(), table.content()).values();
        if (cells.size() > 1 && cells.stream().skip(1).allMatch(cell -> cell.startsWith(" "))) {
            source.warn("the first row has a space after each separator; cells are used as they are written");
        }
    }
}
