package dev.lockstep.benchmarks;

import static com.google.common.base.Verify.verify;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import dev.lockstep.benchmarks.measure.BenchmarkContext;
import dev.lockstep.benchmarks.measure.ResultTable;
import dev.lockstep.benchmarks.measure.Samples;
import dev.lockstep.benchmarks.runner.LocalCluster;
import dev.lockstep.benchmarks.runner.Program;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** The row in which a task's artifacts go to a task on another agent, and the same files go through plain tools. */
final class Transfers {
    private static final String LOCKSTEP = "Lockstep";
    private static final String HEAP = "96m";
    private static final String LARGE_FILE = "source/large";
    private static final int FILES_IN_A_FOLDER = 100;
    private static final int ACCEPT_MILLIS = (int) LocalCluster.TIMEOUT.toMillis();

    /** The time is that between the two calls of {@code date}. */
    private static final String JOB = """
            phases:
              - name: make
                labels: {side: a}
                artifacts: true
                run: cp -r source/. "$LOCKSTEP_ARTIFACTS"; sync -f .; date +%s%N >made
              - name: read
                labels: {side: b}
                inputs: [make]
                run: date +%s%N >arrived; diff -r source "$LOCKSTEP_INPUTS/make.files/0"
            """;

    private final BenchmarkContext bench;
    private final Path folder;
    private final SplittableRandom random = new SplittableRandom();

    Transfers(BenchmarkContext bench) throws IOException {
        this.bench = bench;
        this.folder = bench.newFolder("files");
    }

    /** Fills the folder {@code source}. */
    private interface Source {
        void write() throws IOException;
    }

    void measure() throws Exception {
        try (LocalCluster cluster = new LocalCluster(folder, "-Xmx" + HEAP)) {
            for (String name : List.of("a", "b")) {
                cluster.startAgent(name, 1, agent -> {
                    agent.command().add("--label=side=" + name);
                    return agent;
                });
            }
            Files.writeString(folder.resolve("files.yaml"), JOB);
            int mib = bench.sized(2_048);
            int files = bench.sized(20_000);
            Source warmUp = () -> {
                writeLargeFile(mib / 16 + 1);
                writeSmallFiles(files / 10 + 1);
            };
            onNewFiles(warmUp, () -> lockstep(cluster)).run();

            compare(
                    "a file of " + Text.size((long) mib * Limits.MIB),
                    () -> writeLargeFile(mib),
                    cluster,
                    new Tool("`curl` through `tee` and `sha256sum`", this::curl, 1.5));
            compare(
                    ResultTable.count(files) + " files of 1 to 8 KiB",
                    () -> writeSmallFiles(files),
                    cluster,
                    new Tool("`tar` over a socket", this::tar, 2));
        }
        bench.table()
                .note("Files are timed from the end of the command that made them to the start of the one that reads"
                        + " them. Every Lockstep process has `-Xmx" + HEAP + "`. Lockstep stores them on both agents,"
                        + " with fsync; `curl` and `tar` write one copy, without.");
    }

    /** @param limit the most that Lockstep's time may be, as a multiple of the tool's */
    private record Tool(String name, BenchmarkContext.Trial trial, double limit) {}

    private void compare(String what, Source source, LocalCluster cluster, Tool tool) throws Exception {
        Map<String, BenchmarkContext.Trial> trials = new LinkedHashMap<>();
        trials.put(LOCKSTEP, onNewFiles(source, () -> lockstep(cluster)));
        trials.put(tool.name(), onNewFiles(source, tool.trial()));
        Map<String, Samples> seconds = bench.interleave(what, trials);
        Samples own = requireNonNull(seconds.get(LOCKSTEP));
        Samples other = requireNonNull(seconds.get(tool.name()));
        double ratio = own.median() / other.median();
        bench.table().begin(what + ", from one agent to another");
        bench.table().add(LOCKSTEP, own.show(" s"));
        bench.table()
                .add(
                        tool.name(),
                        other.show(" s"),
                        ResultTable.ratio(ratio),
                        ResultTable.target("at most " + ResultTable.ratio(tool.limit()), ratio <= tool.limit()));
    }

    /** Every trial gets bytes that no cache has seen, and a disk with nothing left to write. */
    private BenchmarkContext.Trial onNewFiles(Source source, BenchmarkContext.Trial trial) {
        return () -> {
            Program.time(shell("rm -rf source copy; mkdir source copy"));
            source.write();
            Program.time(shell("sync -f ."));
            return trial.run();
        };
    }

    private void writeLargeFile(int mib) throws IOException {
        try (OutputStream out = Files.newOutputStream(folder.resolve(LARGE_FILE))) {
            for (int written = 0; written < mib; written++) {
                out.write(randomBytes(Limits.MIB));
            }
        }
    }

    private void writeSmallFiles(int count) throws IOException {
        for (int file = 0; file < count; file++) {
            Path parent = Files.createDirectories(folder.resolve("source/folder-" + file / FILES_IN_A_FOLDER));
            Files.write(parent.resolve("file-" + file), randomBytes(random.nextInt(1_024, 8_193)));
        }
    }

    private byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }

    /** The job fails unless its second task finds the source's content. */
    private double lockstep(LocalCluster cluster) throws Exception {
        Program.time(cluster.command("submit", "--wait", "files.yaml"));
        double seconds = (nanosIn("arrived") - nanosIn("made")) / 1e9;
        Program.time(cluster.command("delete", "files"));
        cluster.await("the agents to remove the job's files", this::agentsAreEmpty);
        return seconds;
    }

    private long nanosIn(String file) throws IOException {
        return Long.parseLong(Files.readString(folder.resolve(file)).strip());
    }

    private boolean agentsAreEmpty() throws IOException, InterruptedException {
        String left = "find .lockstep/agents/{a,b} -type f '(' -path '*/blobs/*' -o -path '*/jobs/*' ')' -print -quit";
        return Program.output(shell(left + " || echo changing")).isEmpty();
    }

    private double curl() throws Exception {
        Path file = folder.resolve(LARGE_FILE);
        double seconds;
        try (ServerSocketChannel server = listen()) {
            long start = System.nanoTime();
            Process curl = shell("curl -fsS --noproxy '*' http://127.0.0.1:%d/ | tee copy/large | sha256sum >sum"
                            .formatted(server.socket().getLocalPort()))
                    .start();
            try (SocketChannel client = server.socket().accept().getChannel()) {
                serve(file, client);
            }
            verify(curl.waitFor() == 0, "curl failed; see %s", folder);
            seconds = BenchmarkContext.secondsSince(start);
        }
        String sum = MoreFiles.asByteSource(file).hash(Hashing.sha256()).toString();
        verify(Files.readString(folder.resolve("sum")).startsWith(sum), "sha256sum read other bytes");
        Program.time(shell("diff -r source copy"));
        return seconds;
    }

    /** Answers one HTTP request through the kernel's sendfile, so that the server does not slow {@code curl} down. */
    private static void serve(Path file, SocketChannel client) throws IOException {
        BufferedReader request = new BufferedReader(Channels.newReader(client, US_ASCII));
        verify(request.lines().anyMatch(String::isEmpty), "the request has no end");
        try (FileChannel content = FileChannel.open(file)) {
            long size = content.size();
            client.write(US_ASCII.encode("HTTP/1.1 200 OK\r\nContent-Length: " + size + "\r\n\r\n"));
            long sent = 0;
            while (sent < size) {
                sent += content.transferTo(sent, size - sent, client);
            }
        }
    }

    /** This JVM has the part of {@code nc -l}, between the socket and the second {@code tar}. */
    private double tar() throws Exception {
        double seconds;
        try (ServerSocketChannel server = listen()) {
            long start = System.nanoTime();
            Process unpack =
                    shell("tar -x -f - -C copy").redirectInput(Redirect.PIPE).start();
            Process pack = shell("tar -c -f - -C source . >/dev/tcp/127.0.0.1/"
                            + server.socket().getLocalPort())
                    .start();
            try (SocketChannel client = server.socket().accept().getChannel();
                    OutputStream out = unpack.getOutputStream()) {
                Channels.newInputStream(client).transferTo(out);
            }
            verify(pack.waitFor() == 0 && unpack.waitFor() == 0, "tar failed; see %s", folder);
            seconds = BenchmarkContext.secondsSince(start);
        }
        Program.time(shell("diff -r source copy"));
        return seconds;
    }

    private static ServerSocketChannel listen() throws IOException {
        ServerSocketChannel server =
                ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        server.socket().setSoTimeout(ACCEPT_MILLIS);
        return server;
    }

    private ProcessBuilder shell(String script) {
        return Program.in(folder, "shell", List.of("bash", "-eo", "pipefail", "-c", script));
    }
}
