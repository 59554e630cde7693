package dev.lockstep.process.tree;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.process.os.ProcFiles;
import dev.lockstep.process.os.ProcNumber;
import dev.lockstep.process.tree.ProcessTable.Entry;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Linux's /proc. Reading all of it would cost more than a short task does. But pids are handed out in order, so a
 * launch's descendants lie between its pid and the newest, and most of those few plainly have other parents.
 */
public final class ProcTable implements ProcessTable {
    public static final ProcTable INSTANCE = new ProcTable();

    /** With more pids than this to try, listing the live ones is cheaper. */
    private static final int NEARBY_PIDS = 512;

    /** In a longer time the pids could have come full circle. */
    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final int CATCH_UP_ROUNDS = 16;
    private static final int EXEC_MILLIS = 2_000;
    private static final int STAT_BYTES = 1024;
    private static final long KERNEL_THREAD_FLAG = 0x200000;

    /** Whoever can become the parent of an orphan of ours. */
    private static final Set<Long> ADOPTERS = adopters();

    /** A process that was seen not long ago, to save reading it again for each launch that ends. */
    private record Sighting(long pid, long parent, long seenAt) {
        /** A descendant's parent has adopted it, or is of the family, whose pids start at {@code lowest}. */
        boolean isUnrelated(long lowest) {
            return parent < lowest && !ADOPTERS.contains(parent);
        }
    }

    /** The parent that is noted for a launch, so that it is nobody's descendant even in a container's first process. */
    private static final long NOBODY = -1;

    private final AtomicReferenceArray<@Nullable Sighting> sightings = new AtomicReferenceArray<>(2 * NEARBY_PIDS);
    private final @Nullable ProcNumber newestPid = ProcNumber.open("/proc/sys/kernel/ns_last_pid");

    private ProcTable() {}

    private static Set<Long> adopters() {
        Set<Long> pids = new HashSet<>(Set.of(1L));
        for (Optional<ProcessHandle> above = ProcessHandle.current().parent();
                above.isPresent();
                above = above.get().parent()) {
            pids.add(above.get().pid());
        }
        return pids;
    }

    @Override
    public void onLaunched(long pid) {
        note(pid, NOBODY);
    }

    private Sighting note(long pid, long parent) {
        Sighting sighting = new Sighting(pid, parent, System.nanoTime());
        sightings.set((int) (pid % sightings.length()), sighting);
        return sighting;
    }

    @Override
    public void visitSince(long leader, long launchedAt, Consumer<Entry> visitor) throws IOException {
        long seen = leader;
        long lowest = leader;
        // A process may fork and end just before it is looked at, so the search goes on until it has caught up.
        for (int round = 0; round < CATCH_UP_ROUNDS; round++) {
            long newest = newestPid == null ? 0 : newestPid.read();
            boolean stale = round == 0 && System.nanoTime() - launchedAt > RECENT_NANOS;
            if (stale || newest < seen || newest - seen > NEARBY_PIDS) {
                visitAll(visitor);
                // The pids may have wrapped around.
                lowest = 0;
            } else if (!visitBetween(seen, newest, lowest, launchedAt, visitor)) {
                break;
            }
            seen = newest;
        }
    }

    private void visitAll(Consumer<Entry> visitor) throws IOException {
        String[] names = new File("/proc").list();
        if (names == null) {
            throw new IOException("cannot list /proc");
        }
        for (String name : names) {
            if (Character.isDigit(name.charAt(0))) {
                find(Long.parseLong(name)).ifPresent(visitor);
            }
        }
    }

    /** Returns whether any of these pids could have been a descendant. */
    private boolean visitBetween(long after, long last, long lowest, long launchedAt, Consumer<Entry> visitor)
            throws IOException {
        boolean suspects = false;
        for (long pid = after + 1; pid <= last; pid++) {
            Sighting known = sightings.get((int) (pid % sightings.length()));
            if (known != null && known.pid == pid && known.seenAt - launchedAt >= 0 && known.isUnrelated(lowest)) {
                continue;
            }
            Entry entry = find(pid).orElse(null);
            if (entry == null) {
                suspects = true;
            } else if (!note(pid, entry.isStartedByThisJvm() ? NOBODY : entry.parent())
                    .isUnrelated(lowest)) {
                suspects = true;
                visitor.accept(entry);
            }
        }
        return suspects;
    }

    @Override
    public Optional<Entry> find(long pid) throws IOException {
        File file = new File("/proc/" + pid + "/stat");
        if (!file.exists()) {
            return Optional.empty();
        }
        String stat;
        try (InputStream in = new FileInputStream(file)) {
            byte[] line = new byte[STAT_BYTES];
            stat = new String(line, 0, in.read(line), ISO_8859_1);
        } catch (IOException e) {
            // Running out of descriptors must not pass for the death of a process.
            if (file.canRead()) {
                throw e;
            }
            return Optional.empty();
        }
        // The fields of proc(5), from the third on: the second is the name, which may hold anything.
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", 21);
        boolean dead = "ZX".contains(fields[0]) && Integer.parseInt(fields[17]) <= 1;
        return dead || (Long.parseLong(fields[6]) & KERNEL_THREAD_FLAG) != 0
                ? Optional.empty()
                : Optional.of(new Entry(
                        pid, Long.parseLong(fields[1]), Long.parseLong(fields[3]), fields[19], fields[0].equals("T")));
    }

    @Override
    public boolean bears(long pid, ProcessTag mark) {
        // While it spawns, this JVM has the new process's limit, and /proc shows each of its threads under a pid too.
        if (new File("/proc/self/task/" + pid).exists()) {
            return false;
        }
        return ProcFiles.read(pid + "/limits").contains(" " + mark.limit() + " ")
                || environment(pid).contains(mark.variable() + "=" + mark.value() + "\0");
    }

    /** In the middle of an exec it reads as empty or cut short, and the command line is empty too. */
    private static String environment(long pid) {
        String environment = ProcFiles.read(pid + "/environ");
        if (environment.endsWith("\0")) {
            return environment;
        }
        for (int millis = 0;
                millis < EXEC_MILLIS && ProcFiles.read(pid + "/cmdline").isEmpty();
                millis++) {
            String stat = ProcFiles.read(pid + "/stat");
            if (stat.isEmpty() || stat.contains(") Z ")) {
                break;
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
        return ProcFiles.read(pid + "/environ");
    }
}
