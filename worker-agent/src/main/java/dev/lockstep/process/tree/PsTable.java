package dev.lockstep.process.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The process table from {@code ps}, for systems without /proc. It cannot show tags, so descendants are found only by
 * process group and parent.
 */
public final class PsTable implements ProcessTable {
    private static final Pattern CPU_TIME =
            Pattern.compile("(?:(?:([0-9]+)-)?([0-9]+):)?([0-9]+):([0-9]+)(?:[.,][0-9]+)?");

    private final SharedListing<Map<Long, Row>> listing = new SharedListing<>(
            Duration.ofMillis(500),
            () -> Maps.uniqueIndex(list("-A"), row -> row.entry().pid()));

    private record Row(Entry entry, long residentKib) {}

    @Override
    public void visitSince(long rootPid, long launchedAt, Consumer<Entry> visitor) throws IOException {
        list("-A").forEach(row -> visitor.accept(row.entry()));
    }

    @Override
    public void visitLately(long rootPid, long launchedAt, Consumer<Entry> visitor) throws IOException {
        listing.get().values().forEach(row -> visitor.accept(row.entry()));
    }

    @Override
    public Optional<Entry> findLately(long pid) throws IOException {
        return Optional.ofNullable(listing.get().get(pid)).map(Row::entry);
    }

    @Override
    public boolean mayBeOrphan(Entry process) {
        return false;
    }

    /** A page that several processes share counts for each. */
    @Override
    public long peakKib(Collection<Entry> processes, long knownKib) throws IOException {
        Map<Long, Row> rows = listing.get();
        return Math.max(
                knownKib,
                processes.stream()
                        .flatMap(process -> Stream.ofNullable(rows.get(process.pid())))
                        .mapToLong(Row::residentKib)
                        .sum());
    }

    @Override
    public Optional<Entry> find(long pid) throws IOException {
        return list("-p" + pid).stream().findFirst().map(Row::entry);
    }

    @Override
    public boolean hasTag(long pid, ProcessTag tag) {
        return false;
    }

    private static List<Row> list(String selection) throws IOException {
        Process ps = new ProcessBuilder(
                        "ps", selection, "-opid=", "-oppid=", "-opgid=", "-ostat=", "-orss=", "-otime=", "-olstart=")
                .start();
        try (InputStream out = ps.getInputStream()) {
            return new String(out.readAllBytes(), UTF_8)
                    .lines()
                    .map(line -> line.strip().split(" +", 7))
                    .filter(fields -> !fields[3].startsWith("Z"))
                    .map(fields -> new Row(
                            new Entry(
                                    Long.parseLong(fields[0]),
                                    Long.parseLong(fields[1]),
                                    Long.parseLong(fields[2]),
                                    fields[6],
                                    fields[3].startsWith("T"),
                                    cpuMillis(fields[5])),
                            Objects.requireNonNullElse(Longs.tryParse(fields[4]), 0L)))
                    .toList();
        }
    }

    /** Reads {@code [[DAYS-]HOURS:]MINUTES:SECONDS}, to the second. */
    private static long cpuMillis(String text) {
        Matcher time = CPU_TIME.matcher(text);
        if (!time.matches()) {
            return 0;
        }
        IntToLongFunction part = group -> Long.parseLong(Objects.requireNonNullElse(time.group(group), "0"));
        return Duration.ofDays(part.applyAsLong(1))
                .plusHours(part.applyAsLong(2))
                .plusMinutes(part.applyAsLong(3))
                .plusSeconds(part.applyAsLong(4))
                .toMillis();
    }
}
