package dev.lockstep.process.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The process table from {@code ps}, for systems without /proc. It cannot show tags, so descendants are found only by
 * process group and parent.
 */
public final class PsTable implements ProcessTable {
    @Override
    public void visitSince(long rootPid, long launchedAt, Consumer<Entry> visitor) throws IOException {
        list("-A").forEach(visitor);
    }

    @Override
    public Optional<Entry> find(long pid) throws IOException {
        return list("-p" + pid).stream().findFirst();
    }

    @Override
    public boolean hasTag(long pid, ProcessTag tag) {
        return false;
    }

    private static List<Entry> list(String selection) throws IOException {
        Process ps =
                new ProcessBuilder("ps", selection, "-opid=", "-oppid=", "-opgid=", "-ostat=", "-olstart=").start();
        try (InputStream out = ps.getInputStream()) {
            return new String(out.readAllBytes(), UTF_8)
                    .lines()
                    .map(line -> line.strip().split(" +", 5))
                    .filter(fields -> !fields[3].startsWith("Z"))
                    .map(fields -> new Entry(
                            Long.parseLong(fields[0]),
                            Long.parseLong(fields[1]),
                            Long.parseLong(fields[2]),
                            fields[4],
                            fields[3].startsWith("T")))
                    .toList();
        }
    }
}
