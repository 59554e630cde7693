package dev.lockstep.spec.syntax;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/** Rewords SnakeYAML's errors, which name grammar rules, as the likely mistake and its fix. */
public final class SyntaxErrors {
    static final String USE_PLAIN_SPACES = "this is a no-break space; use plain spaces";

    private static final Pattern NO_BREAK_SPACE = Pattern.compile("[ -]*+(\\w+:)?\u00a0");
    private static final String AS_BLOCK = "write the value as a block: '|', and the text indented on the next line";
    private static final String WRONG_INDENT = "wrong indent: line this up with the other keys or '-' of its block";

    private SyntaxErrors() {}

    static InvalidJobFileException explain(MarkedYAMLException error, String text, Problems problems) {
        String problem = error.getProblem();
        String context = Objects.toString(error.getContext(), "");
        // These are noticed only later, often at the end of the file, so their start is the place to look.
        boolean unfinished = context.matches(".*(simple key|a quoted scalar|flow sequence|flow mapping)");
        Mark at = unfinished ? error.getContextMark() : error.getProblemMark();
        List<String> upToError =
                (text + "\n\n").lines().limit(at.getLine() + 1L).toList();
        String line = upToError.get(upToError.size() - 1);
        String indent = line.substring(0, line.length() - line.stripLeading().length());
        if (indent.contains("\t") || problem.contains("(TAB)")) {
            int column = indent.contains("\t") ? indent.indexOf('\t') : at.getColumn();
            return problems.fatal(at.getLine() + 1, column + 1, "a tab is not allowed here; use spaces");
        }
        // Text copied from a web page has these, and the error may show only some lines later.
        OptionalInt pasted = IntStream.range(0, upToError.size())
                .filter(number -> NO_BREAK_SPACE.matcher(upToError.get(number)).lookingAt())
                .findFirst();
        if (pasted.isPresent()) {
            int column = upToError.get(pasted.getAsInt()).indexOf('\u00a0');
            return problems.fatal(pasted.getAsInt() + 1, column + 1, USE_PLAIN_SPACES);
        }
        if (line.startsWith("```")) {
            return problems.fatal(at, "remove this Markdown fence");
        }
        if (problem.startsWith("mapping values") && line.indexOf(':') == at.getColumn()) {
            return problems.fatal(
                    at.getLine() + 1,
                    indent.length() + 1,
                    WRONG_INDENT + ", or add the ': ' that the line above lacks");
        }
        String message = unfinished ? unfinished(context) : reword(problem, at.getColumn() <= indent.length());
        boolean quotesMayHelp = message.endsWith(AS_BLOCK) || message.endsWith("in quotes");
        return Optional.of(error.getProblemMark())
                .filter(mark -> quotesMayHelp)
                .flatMap(mark -> whatToQuote(mark, text, problems))
                .orElseGet(() -> problems.fatal(at, message));
    }

    /** Suggests which text to quote, but only if a trial parse with those quotes gets past that text. */
    private static Optional<InvalidJobFileException> whatToQuote(Mark error, String text, Problems problems) {
        List<String> lines = new ArrayList<>(text.lines().toList());
        int number = error.getLine();
        String line = number < lines.size() ? lines.get(number) : "";
        int at = line.offsetByCodePoints(0, Math.min(error.getColumn(), line.codePointCount(0, line.length())));
        return UnquotedText.around(line, at)
                .filter(found -> {
                    lines.set(number, found.correctedLine());
                    int end = line.codePointCount(0, found.start())
                            + found.quoted().length();
                    return Document.firstSyntaxError(String.join("\n", lines))
                            .filter(next ->
                                    next.getLine() < number || (next.getLine() == number && next.getColumn() <= end))
                            .isEmpty();
                })
                .map(found -> problems.fatal(
                        number + 1,
                        line.codePointCount(0, found.start()) + 1,
                        "YAML finds syntax in this text; put it in quotes: " + found.quoted()
                                + (found.inBrackets() ? "" : ", or " + AS_BLOCK)));
    }

    private static String unfinished(String context) {
        if (context.endsWith("simple key")) {
            return "expected 'key: value' here: a ': ' is missing, or the line has a wrong indent";
        }
        if (context.endsWith("scalar")) {
            return "this quote is never closed";
        }
        String closer = context.endsWith("sequence") ? "]" : "}";
        return "this bracket lacks its '" + closer + "', or holds text that needs quotes; for a command, " + AS_BLOCK;
    }

    private static String reword(String problem, boolean startsLine) {
        if (problem.startsWith("mapping values")) {
            return "YAML reads this ': ' as the end of a key; " + AS_BLOCK;
        }
        if (problem.contains("another document")) {
            return "a job file holds one job, and this '---' starts a second";
        }
        if (problem.contains("undefined alias")) {
            return problem.replace("found undefined alias ", "unknown alias *")
                    + "; define its anchor first, or put text that starts with '*' in quotes";
        }
        if (problem.startsWith("unexpected character")) {
            return "YAML reads '*' and '&' here as an alias and an anchor; if this is text, put it in quotes";
        }
        if (problem.contains("escape")) {
            return problem + "; in double quotes a backslash starts an escape, so use single quotes";
        }
        if (problem.contains("<block end>") || problem.contains("<document start>")) {
            return startsLine ? WRONG_INDENT : "text follows a closing quote or bracket; " + AS_BLOCK;
        }
        return problem.replaceFirst("\\. \\(Do not use.*", "") + "; if this is text, put it in quotes";
    }

    public static String forbidden(int character) {
        return character == 0
                ? "a NUL character is not allowed; if the file is UTF-16 or UTF-32, save it as UTF-8"
                : String.format("the control character U+%04X is not allowed", character);
    }
}
