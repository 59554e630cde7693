package dev.lockstep.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.process.launch.Launcher;
import dev.lockstep.process.launch.NativeLauncher;
import dev.lockstep.process.launch.PortableLauncher;
import dev.lockstep.process.launch.ProcessSpec;
import dev.lockstep.process.os.ProcFiles;
import dev.lockstep.process.tree.ProcFsTable;
import dev.lockstep.process.tree.PsTable;
import dev.lockstep.value.Bytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** The combinations of launcher and process table, with helpers for inspecting real processes in tests. */
public enum SupervisorFixture {
    NATIVE,
    PORTABLE,
    /** The portable launcher with {@code ps} instead of /proc, as on macOS. */
    PORTABLE_WITHOUT_PROC,
    TERMINAL;

    public static final Duration TIMEOUT = Duration.ofSeconds(60);

    public Supervisor open(Path scratch) throws IOException {
        return switch (this) {
            case NATIVE -> {
                Optional<Launcher> launcher = NativeLauncher.load(scratch);
                assumeTrue(launcher.isPresent(), "no native launcher on this machine");
                yield new Supervisor(launcher.get(), ProcFsTable.INSTANCE);
            }
            case PORTABLE -> new Supervisor(PortableLauncher.capturing(), ProcFsTable.INSTANCE);
            case PORTABLE_WITHOUT_PROC -> new Supervisor(PortableLauncher.capturing(), new PsTable());
            case TERMINAL -> Supervisor.forTerminal();
        };
    }

    public static ProcessSpec command(Path directory, String... arguments) {
        return new ProcessSpec(Stream.of(arguments).map(Bytes::of).toList(), Map.of(), Bytes.of(directory.toString()));
    }

    static ProcessSpec script(Path directory, String text) {
        return command(directory, "bash", "-c", text);
    }

    static void eventually(Callable<Boolean> condition) {
        await().atMost(TIMEOUT).pollInterval(Duration.ofMillis(10)).until(condition);
    }

    /** Waits until a script has written this many pids, one per line, to the file "pids". */
    static List<Long> awaitPids(Path directory, int count) throws IOException {
        Path file = directory.resolve("pids");
        eventually(() -> Files.exists(file) && Files.readAllLines(file).size() == count);
        return Files.readAllLines(file).stream().map(Long::valueOf).toList();
    }

    /** Unlike {@link ProcessHandle#isAlive}, false for a zombie. */
    static boolean isAlive(long pid) {
        try {
            return !Files.readString(Path.of("/proc/" + pid + "/stat")).contains(") Z ");
        } catch (IOException gone) {
            return false;
        }
    }

    static void awaitDead(List<Long> pids) {
        eventually(() -> pids.stream().noneMatch(SupervisorFixture::isAlive));
    }

    /** Sends a signal to a process, or to a process group if the id is negative. */
    static void signal(String signal, long id) throws Exception {
        assertThat(new ProcessBuilder("bash", "-c", "kill -" + signal + " -- " + id)
                        .start()
                        .waitFor())
                .isZero();
    }

    static List<ProcessHandle> watchdogsOf(ProcessHandle jvm) {
        return jvm.children()
                .filter(child -> ProcFiles.read(child.pid() + "/cmdline").contains("\0task-watchdog\0"))
                .toList();
    }
}
