package dev.lockstep.process.tree;

import static java.util.Objects.requireNonNull;

import dev.lockstep.process.os.ProcFiles;
import dev.lockstep.process.tree.ProcessTable.Entry;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Measures the resident memory of some processes in Linux's /proc. A page that several of them share counts once. */
final class ProcFsMemory {
    private ProcFsMemory() {}

    /** The figures of {@code /proc/PID/status}, in KiB. */
    private record Status(long peak, long resident, long files, long pageTables) {
        static Status of(long pid) {
            String text = ProcFiles.read(pid + "/status");
            return new Status(
                    ProcFiles.kib(text, "VmHWM"),
                    ProcFiles.kib(text, "VmRSS"),
                    ProcFiles.kib(text, "RssFile"),
                    ProcFiles.kib(text, "VmPTE"));
        }

        /** Between vfork and exec, a child shows its parent's memory as its own. A forked one maps fewer pages of files. */
        boolean sharesAllWith(@Nullable Status parent) {
            return parent != null && files == parent.files && pageTables == parent.pageTables;
        }
    }

    static long peakKib(Collection<Entry> processes, long knownKib) {
        Map<Long, Status> all = new HashMap<>();
        processes.forEach(process -> all.put(process.pid(), Status.of(process.pid())));
        long peak = knownKib;
        long sum = 0;
        Map<Long, Status> distinct = new HashMap<>();
        for (Entry process : processes) {
            Status status = requireNonNull(all.get(process.pid()));
            if (!status.sharesAllWith(all.get(process.parent()))) {
                distinct.put(process.pid(), status);
                peak = Math.max(peak, status.peak());
                sum += status.resident();
            }
        }
        // Dividing shared pages takes a walk of every page, so it is left out if it could add no more than 2%.
        if (sum <= peak + peak / 50) {
            return peak;
        }
        return Math.max(
                peak,
                distinct.entrySet().stream()
                        .mapToLong(process -> shareOf(process.getKey(), process.getValue()))
                        .sum());
    }

    /** A process that may not be inspected, such as one that is setuid, counts with all its pages. */
    private static long shareOf(long pid, Status status) {
        String pages = ProcFiles.read(pid + "/smaps_rollup");
        return pages.isEmpty() ? Math.min(status.resident(), Status.of(pid).resident()) : ProcFiles.kib(pages, "Pss");
    }
}
