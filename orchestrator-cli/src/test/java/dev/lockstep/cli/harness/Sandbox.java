package dev.lockstep.cli.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;

/**
 * Runs {@code bin/lockstep} in a temporary folder, with its own home, key and data. Register it with
 * {@code @RegisterExtension}: in a static field it lasts for the class, otherwise for one test. It shows its processes'
 * output when a test fails, and ends them all afterwards.
 */
public class Sandbox
        implements BeforeAllCallback,
                AfterEachCallback,
                AfterAllCallback,
                LifecycleMethodExecutionExceptionHandler,
                AutoCloseable {
    /** The checkout. */
    public static final Path ROOT = Path.of(System.getProperty("lockstep.root"));

    public static final Path LAUNCHER = ROOT.resolve("bin/lockstep");

    /** An upper bound for anything that a test waits for, generous enough for a busy machine. */
    public static final Duration TIMEOUT = Duration.ofSeconds(Long.getLong("lockstep.patience", 90));

    private final Path root = temporaryFolder();
    private final Map<String, String> environment = new ConcurrentHashMap<>();
    private final List<Running> started = new CopyOnWriteArrayList<>();
    private final AtomicInteger commands = new AtomicInteger();
    private final Set<Running> endedInEarlierTests = new HashSet<>();
    private boolean sharedByClass;

    public Sandbox() {
        environment.put("HOME", root.resolve("home").toString());
        environment.put("LOCKSTEP_KEY_FILE", keyFile().toString());
        environment.put("LOCKSTEP_DATA_DIR", dataDir().toString());
    }

    /** Where commands start. */
    public Path folder() {
        return root.resolve("work");
    }

    public Path keyFile() {
        return root.resolve("home/cluster.key");
    }

    public Path dataDir() {
        return root.resolve("data");
    }

    /** Sets a variable for every later command. */
    public void export(String name, String value) {
        environment.put(name, value);
    }

    /** Writes a file below {@link #folder}. */
    public Path write(String name, String content) {
        try {
            Path file = folder().resolve(name);
            Files.createDirectories(file.getParent());
            return Files.writeString(file, content);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A file below {@link #folder}, or nothing if it does not exist yet. */
    public String read(String name) {
        return read(folder().resolve(name));
    }

    public void awaitFile(String name) {
        eventually("the file " + name).until(() -> Files.exists(folder().resolve(name)));
    }

    /** Runs {@code lockstep} to its end. */
    public Result run(String... arguments) {
        return start(arguments).await();
    }

    /** Starts {@code lockstep} in the background. */
    public Running start(String... arguments) {
        return start(Map.of(), arguments);
    }

    public Running start(Map<String, String> variables, String... arguments) {
        return startProgram(variables, Lists.asList(LAUNCHER.toString(), arguments));
    }

    /** Runs a bash script, in which {@code lockstep} is on the PATH, for pipes and redirections. */
    public Result shell(String script) {
        String path = LAUNCHER.getParent() + ":" + System.getenv("PATH");
        return startProgram(
                        Map.of("PATH", path),
                        List.of(
                                "bash",
                                write(".script-" + commands.incrementAndGet(), script)
                                        .toString()))
                .await();
    }

    /** Starts any program in the sandbox. */
    public Running startProgram(Map<String, String> variables, List<String> command) {
        int number = commands.incrementAndGet();
        Path out = root.resolve(number + ".out");
        Path err = root.resolve(number + ".err");
        // A build that runs in the background ignores INT, and child processes would inherit that.
        List<String> withSignals = new ArrayList<>(List.of("env", "--default-signal"));
        withSignals.addAll(command);
        ProcessBuilder builder = new ProcessBuilder(withSignals)
                .directory(folder().toFile())
                .redirectInput(new File("/dev/null"))
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("LOCKSTEP_") || name.startsWith("AWS_"));
        builder.environment().putAll(environment);
        builder.environment().putAll(variables);
        try {
            String shown = String.join(" ", command).replace(LAUNCHER.toString(), "lockstep");
            Running running = new Running(shown, builder.start(), out, err);
            started.add(running);
            return running;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The standard error of every process so far, each below its command. */
    public String transcript() {
        return started.stream()
                .map(running -> "$ " + running + "\n" + running.err())
                .collect(Collectors.joining());
    }

    /** Awaitility, with this harness's timeout and polling interval. */
    public static ConditionFactory eventually(String what) {
        return await(what)
                .atMost(TIMEOUT)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .pollInSameThread();
    }

    /** Sends a signal by name to a process that the test, or one of its tasks, started. */
    public static void signal(long pid, String name) {
        try {
            Process kill = new ProcessBuilder("bash", "-c", "kill -s " + name + " " + pid).start();
            assertThat(kill.waitFor()).as("kill -s %s %d", name, pid).isZero();
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Whether a process runs. One that has ended, and that nobody has reaped yet, does not. */
    public static boolean isRunning(long pid) {
        return ProcessHandle.of(pid)
                .flatMap(process -> process.info().command())
                .isPresent();
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        sharedByClass = true;
    }

    @Override
    public void handleBeforeAllMethodExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
        showOutput();
        throw failure;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (context.getExecutionException().isPresent()) {
            showOutput();
        }
        started.stream().filter(running -> !running.isAlive()).forEach(endedInEarlierTests::add);
        if (!sharedByClass) {
            close();
        }
    }

    @Override
    public void afterAll(ExtensionContext context) {
        close();
    }

    @Override
    public void close() {
        List<ProcessHandle> descendants = new ArrayList<>();
        for (Running running : Lists.reverse(started)) {
            if (running.isAlive()) {
                descendants.addAll(running.descendants());
                running.kill();
            }
        }
        descendants.forEach(ProcessHandle::destroyForcibly);
        // A process that is just dying may still add a file.
        eventually("the removal of " + root)
                .ignoreExceptions()
                .untilAsserted(() -> MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE));
    }

    private void showOutput() {
        started.stream()
                .filter(running -> !endedInEarlierTests.contains(running))
                .forEach(running -> System.err.print(running.summary()));
    }

    static String read(Path file) {
        try {
            return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Path temporaryFolder() {
        try {
            Path root = Files.createTempDirectory("lockstep-").toRealPath();
            Files.createDirectory(root.resolve("home"));
            Files.createDirectory(root.resolve("work"));
            return root;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
