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

/** Command lines for a bash that nothing in the JVM's environment can disturb. */
public final class Shell {
    /** With -p, bash ignores BASH_ENV, SHELLOPTS, CDPATH and exported functions. */
    private static final List<String> BASH = List.of(locate("bash").orElse("bash"), "-p");

    /** Bash can neither start a session nor take back a signal that it found ignored. */
    private static final List<String> PERL_DETACH = List.of(
            locate("perl").orElse("perl"),
            "-MPOSIX",
            "-e",
            "setsid; $SIG{$_} = 'DEFAULT' for keys %SIG; sigprocmask(SIG_SETMASK, POSIX::SigSet->new); exec @ARGV",
            "--");

    private Shell() {}

    /** Bash in the JVM's own session. */
    static List<String> attached(String... arguments) {
        return join(BASH, List.of(arguments));
    }

    /** Bash as the leader of a new session, with the pid that {@link Process#pid} gives. */
    public static List<String> detached(String... arguments) {
        return join(locate("setsid").map(List::of).orElse(PERL_DETACH), attached(arguments));
    }

    /** What to put before {@link #detached} so that no signal is ignored or blocked, if this machine has a way. */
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

    /** Paths are absolute, because a task's own PATH need not lead to these tools. */
    static Optional<String> locate(String tool) {
        String path = System.getenv().getOrDefault("PATH", "") + ":/usr/bin:/bin";
        return Arrays.stream(path.split(":", -1))
                .map(folder -> new File(folder, tool))
                .filter(file -> file.isAbsolute() && file.isFile() && file.canExecute())
                .map(File::getPath)
                .findFirst();
    }

    /** A word in plain ASCII, which every locale leaves alone, that bash reads as exactly these bytes. */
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
