package dev.lockstep.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Linux's /proc. Reading all of it would cost more than a short task does. But pids are handed out in order, so a
 * launch's descendants lie between its pid and the newest, and most of those few are known to be other launches.
 */
final class ProcTable implements ProcessTable {
    static final ProcTable INSTANCE = new ProcTable();

    /** With more pids than this to try, listing the live ones is cheaper. */
    private static final int NEARBY_PIDS = 512;

    /** In a longer time the pids could have come full circle. */
    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final int CATCH_UP_ROUNDS = 16;

    private record Launch(long pid, long seenAt) {}

    private final AtomicReferenceArray<@Nullable Launch> launches = new AtomicReferenceArray<>(2 * NEARBY_PIDS);
    private final @Nullable RandomAccessFile newestPid = openNewestPid();

    private ProcTable() {}

    static boolean isAvailable() {
        return new File("/proc/self/limits").exists();
    }

    private static @Nullable RandomAccessFile openNewestPid() {
        try {
            return new RandomAccessFile("/proc/sys/kernel/ns_last_pid", "r");
        } catch (IOException notInThisKernel) {
            return null;
        }
    }

    @Override
    public void onLaunched(long pid) {
        launches.set((int) (pid % launches.length()), new Launch(pid, System.nanoTime()));
    }

    @Override
    public List<Entry> since(long leader, long launchedAt) throws IOException {
        List<Entry> found = new ArrayList<>();
        long seen = leader;
        // A process may fork and end just before it is looked at, so the search goes on until it has caught up.
        for (int round = 0; round < CATCH_UP_ROUNDS; round++) {
            long newest = newestPid();
            boolean stale = round == 0 && System.nanoTime() - launchedAt > RECENT_NANOS;
            if (stale || newest < seen || newest - seen > NEARBY_PIDS) {
                addAll(found);
            } else if (!addBetween(seen, newest, launchedAt, found)) {
                break;
            }
            seen = newest;
        }
        return found;
    }

    private void addAll(List<Entry> found) throws IOException {
        String[] names = new File("/proc").list();
        if (names == null) {
            throw new IOException("cannot list /proc");
        }
        for (String name : names) {
            if (Character.isDigit(name.charAt(0))) {
                find(Long.parseLong(name)).ifPresent(found::add);
            }
        }
    }

    /** Returns whether any of these pids could have been a descendant. */
    private boolean addBetween(long after, long last, long launchedAt, List<Entry> found) throws IOException {
        boolean strangers = false;
        for (long pid = after + 1; pid <= last; pid++) {
            Launch launch = launches.get((int) (pid % launches.length()));
            if (launch == null || launch.pid != pid || launch.seenAt - launchedAt < 0) {
                strangers = true;
                find(pid).ifPresent(found::add);
            }
        }
        return strangers;
    }

    /** Zero if the kernel does not say. */
    private synchronized long newestPid() throws IOException {
        if (newestPid == null) {
            return 0;
        }
        byte[] digits = new byte[16];
        newestPid.seek(0);
        return Long.parseLong(new String(digits, 0, newestPid.read(digits), ISO_8859_1).strip());
    }

    @Override
    public Optional<Entry> find(long pid) throws IOException {
        File folder = new File("/proc/" + pid);
        String stat = folder.exists() ? read(pid + "/stat") : "";
        if (stat.isEmpty()) {
            return Optional.empty();
        }
        // The fields of proc(5), from the third on: the second is the name, which may hold anything.
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", 21);
        boolean dead = "ZX".contains(fields[0]) && Integer.parseInt(fields[17]) <= 1;
        return dead
                ? Optional.empty()
                : Optional.of(new Entry(pid, Long.parseLong(fields[1]), Long.parseLong(fields[3]), fields[19]));
    }

    @Override
    public boolean bears(long pid, Mark mark) {
        return read(pid + "/limits").contains(" " + mark.limit() + " ")
                || read(pid + "/environ").contains(mark.variable() + "=" + mark.value() + "\0");
    }

    /** A file below /proc, a character for each byte; empty if its process has ended or is another user's. */
    static String read(String file) {
        try (InputStream in = new FileInputStream("/proc/" + file)) {
            return new String(in.readNBytes(Integer.MAX_VALUE), ISO_8859_1);
        } catch (IOException goneOrForeign) {
            return "";
        }
    }
}
