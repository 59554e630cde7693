package dev.lockstep.host;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.lockstep.job.definition.Command;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the interpreter from a script's first line, if that starts with {@code #!}. */
final class Shebang {
    /**
     * Matches a path, or a bare name directly after {@code #!}. Anything else, such as {@code #!!! careful}, is a
     * comment.
     */
    private static final Pattern LINE =
            Pattern.compile("#!(?:[ \\t]*(\\.{0,2}/\\S+)|(\\w[\\w./+-]*))(?:[ \\t]+([^\\r\\n]*))?(?:[\\r\\n]|\\z)");

    private static final Splitter WORDS = Splitter.on(CharMatcher.anyOf(" \t")).omitEmptyStrings();
    private static final Pattern SPLIT_OPTION = Pattern.compile("^(-[iv]*S|--split-string=)");
    private static final Set<String> OPTIONS_WITH_VALUE = Set.of("-u", "--unset", "-C", "--chdir", "-P");
    private static final Set<String> DEFAULT_SHELLS = Set.of("sh", "bash");

    private Shebang() {}

    /** Sets a script's {@code shell} to the interpreter in its first line, unless it already has a {@code shell}. */
    static Command resolve(Command command) {
        return command instanceof Command.Script script && script.shell().isEmpty()
                ? new Command.Script(script.text(), interpreter(script.text()))
                : command;
    }

    /** The interpreter and its options. Empty if there is no such line, or it names sh or bash. */
    static List<String> interpreter(String script) {
        if (!script.startsWith("#!")) {
            return List.of();
        }
        Matcher line = LINE.matcher(script);
        if (!line.lookingAt()) {
            return List.of();
        }
        String program = Objects.requireNonNullElse(line.group(1), line.group(2));
        String rest = Objects.requireNonNullElse(line.group(3), "").strip();
        List<String> command = command(program, rest);
        return DEFAULT_SHELLS.contains(programName(command)) ? List.of() : command;
    }

    /** Splits the options into words. Linux would pass them as one argument, which is never what the author intends. */
    private static List<String> command(String program, String rest) {
        List<String> words = WORDS.splitToList(rest);
        if (isEnv(program) && SPLIT_OPTION.matcher(rest).find()) {
            // Here env does the splitting, with its own rules for quotes.
            return List.of(program, rest);
        }
        if (isEnv(program) && !words.isEmpty() && isProgram(words.get(0))) {
            // env would only search the PATH, which the launcher does anyway.
            return words;
        }
        return Stream.concat(Stream.of(program), words.stream()).toList();
    }

    /** The file name of the program that a command finally runs, skipping any {@code env} and its options. */
    static String programName(List<String> command) {
        if (!isEnv(command.get(0))) {
            return fileName(command.get(0));
        }
        String rest = String.join(" ", command.subList(1, command.size()));
        String previous = "";
        for (String word : WORDS.split(SPLIT_OPTION.matcher(rest).replaceFirst(""))) {
            if (isProgram(word) && !OPTIONS_WITH_VALUE.contains(previous)) {
                return fileName(word);
            }
            previous = word;
        }
        // With no program, env would run the script's own file.
        return "sh";
    }

    private static boolean isProgram(String word) {
        return !word.startsWith("-") && !word.contains("=");
    }

    private static boolean isEnv(String program) {
        return fileName(program).equals("env");
    }

    private static String fileName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
