package dev.lockstep.process.launch;

import dev.lockstep.value.Bytes;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Builds command lines for a bash that ignores the settings in the JVM's environment. */
public final class Shell {
    /** With -p, bash ignores BASH_ENV, SHELLOPTS, CDPATH and exported functions. */
    private static final List<String> BASH = List.of(locate("bash").orElse("bash"), "-p");

    /** Replaces {@code setsid} where that is missing. Bash itself cannot start a session or reset an ignored signal. */
    private static final List<String> PERL_DETACH = List.of(
            locate("perl").orElse("perl"),
            "-MPOSIX",
            "-e",
            "setsid; $SIG{$_} = 'DEFAULT' for keys %SIG; sigprocmask(SIG_SETMASK, POSIX::SigSet->new); exec @ARGV",
            "--");

    private Shell() {}

    /** The command line for bash in the JVM's own session. */
    static List<String> attached(String... arguments) {
        return join(BASH, List.of(arguments));
    }

    /** The command line for bash as the leader of a new session. It keeps the pid that {@link Process#pid} returns. */
    public static List<String> detached(String... arguments) {
        return join(locate("setsid").map(List::of).orElse(PERL_DETACH), attached(arguments));
    }

    /** A prefix for {@link #detached} that resets ignored and blocked signals. Empty if this machine's env cannot. */
    static List<String> signalReset() {
        List<String> reset = List.of(locate("env").orElse("env"), "--default-signal");
        try {
            Process trial = new ProcessBuilder(join(reset, List.of("true")))
                    .redirectError(Redirect.DISCARD)
                    .start();
            return trial.onExit().join().exitValue() == 0 ? reset : List.of();
        } catch (IOException noEnv) {
            return List.of();
        }
    }

    static List<String> join(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /** Finds a tool on the agent's PATH. The result is absolute, because a task's PATH may not include the tool. */
    static Optional<String> locate(String tool) {
        String path = System.getenv().getOrDefault("PATH", "") + ":/usr/bin:/bin";
        return Arrays.stream(path.split(":", -1))
                .map(folder -> new File(folder, tool))
                .filter(file -> file.isAbsolute() && file.isFile() && file.canExecute())
                .map(File::getPath)
                .findFirst();
    }

    /** Quotes bytes as a bash word. The result is pure ASCII, so that it is read the same in every locale. */
    static String quote(Bytes value) {
        StringBuilder word = new StringBuilder("$'");
        for (byte each : value.array()) {
            if (each >= ' ' && each <= '~' && each != '\'' && each != '\\') {
                word.append((char) each);
            } else {
                word.append("\\x").append(HexFormat.of().toHexDigits(each));
            }
        }
        return word.append('\'').toString();
    }
}
