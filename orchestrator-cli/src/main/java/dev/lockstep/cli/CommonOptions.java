package dev.lockstep.cli;

import static picocli.CommandLine.ScopeType.INHERIT;

import dev.lockstep.job.RefusedException;
import dev.lockstep.job.Text;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command, before or after its name. Each falls back on a {@code LOCKSTEP_*} variable. */
public final class CommonOptions {
    @Option(
            names = "--zk",
            scope = INHERIT,
            order = 100,
            paramLabel = "HOSTS[/chroot]",
            description = "The cluster's ZooKeeper servers; without it, the local state (LOCKSTEP_ZK).")
    private @Nullable String zk;

    @Option(
            names = "--data-dir",
            scope = INHERIT,
            order = 101,
            paramLabel = "DIR",
            description = "Where this host keeps its files (LOCKSTEP_DATA_DIR, ./.lockstep).")
    private @Nullable String dataDir;

    @Option(
            names = "--key-file",
            scope = INHERIT,
            order = 102,
            paramLabel = "FILE",
            description = "The cluster's key (LOCKSTEP_KEY_FILE, ~/.config/lockstep/cluster.key).")
    private @Nullable String keyFile;

    @Option(
            names = {"-o", "--output-format"},
            scope = INHERIT,
            order = 103,
            paramLabel = "text|json",
            description = "How results are printed (LOCKSTEP_OUTPUT_FORMAT, text).")
    private @Nullable String format;

    @Option(
            names = {"-h", "--help"},
            scope = INHERIT,
            order = 104,
            usageHelp = true,
            description = "Print this help.")
    boolean help;

    /** The cluster's connect string, if one was given. */
    public Optional<String> zk() {
        return setting(zk, "LOCKSTEP_ZK");
    }

    /** An absolute path, which need not exist. */
    public Path dataDir() {
        return absolute(setting(dataDir, "LOCKSTEP_DATA_DIR").orElse(".lockstep"));
    }

    /** An absolute path, which need not exist. */
    public Path keyFile() {
        String home = setting(null, "HOME").orElse(System.getProperty("user.home"));
        return absolute(setting(keyFile, "LOCKSTEP_KEY_FILE").orElse(home + "/.config/lockstep/cluster.key"));
    }

    public boolean json() {
        String chosen = setting(format, "LOCKSTEP_OUTPUT_FORMAT").orElse("text");
        if (!chosen.equals("text") && !chosen.equals("json")) {
            throw new RefusedException("'" + Text.printable(chosen) + "' is not an output format; use text or json");
        }
        return chosen.equals("json");
    }

    /** An empty value counts as none, so that {@code --zk=} can set a variable aside. */
    private static Optional<String> setting(@Nullable String option, String variable) {
        String value = option != null ? option : System.getenv(variable);
        return value == null || value.isEmpty() ? Optional.empty() : Optional.of(value);
    }

    private static Path absolute(String path) {
        return Path.of(path).toAbsolutePath().normalize();
    }
}
