package dev.lockstep.process.os;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import dev.lockstep.job.definition.ResourceLimits;
import dev.lockstep.value.FileErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The cgroup v2 tree that has been delegated to this process, in which attempts with limits get cgroups of their own. */
public final class Cgroups {
    private static final Logger LOG = LoggerFactory.getLogger(Cgroups.class);
    private static final Path MOUNT = Path.of("/sys/fs/cgroup");
    private static final Supplier<Optional<Cgroups>> OWN = Suppliers.memoize(Cgroups::takeOver);

    private final Path folder;
    private final boolean hasCpu;

    private Cgroups(Path folder, boolean hasCpu) {
        this.folder = folder;
        this.hasCpu = hasCpu;
    }

    /** The first call moves this process into a cgroup below its own, if that is delegated to it. */
    public static Optional<Cgroups> ofThisProcess() {
        return OWN.get();
    }

    private static Optional<Cgroups> takeOver() {
        Path folder = ProcFiles.read("self/cgroup")
                .lines()
                .filter(line -> line.startsWith("0::/"))
                .map(line -> MOUNT.resolve(line.substring("0::/".length())))
                .findFirst()
                .orElse(null);
        if (folder == null || !Files.isWritable(folder.resolve("cgroup.subtree_control"))) {
            return Optional.empty();
        }
        try {
            List<String> controllers = Splitter.on(' ')
                    .splitToList(Files.readString(folder.resolve("cgroup.controllers"))
                            .strip());
            List<String> pids = Files.readAllLines(folder.resolve("cgroup.procs"));
            if (!controllers.contains("memory")
                    || !isDelegated(folder)
                    || !pids.stream().allMatch(Cgroups::isOwn)) {
                return Optional.empty();
            }
            // A cgroup that shares controllers among its children cannot hold processes itself.
            Path own = Files.createDirectories(folder.resolve("agent"));
            for (String pid : pids) {
                Files.writeString(own.resolve("cgroup.procs"), pid);
            }
            boolean hasCpu = controllers.contains("cpu");
            Files.writeString(folder.resolve("cgroup.subtree_control"), hasCpu ? "+memory +cpu" : "+memory");
            return Optional.of(new Cgroups(folder, hasCpu));
        } catch (IOException e) {
            LOG.warn(
                    "Limits are enforced by sampling, because the agent's cgroup cannot be used: {}",
                    FileErrors.describe(e));
            return Optional.empty();
        }
    }

    /**
     * Root, and a user in their own service manager, can also write the cgroup of a unit without {@code Delegate=}. But systemd
     * stops such a unit when any process in it runs out of memory.
     */
    private static boolean isDelegated(Path folder) throws IOException {
        return !String.valueOf(folder.getFileName()).matches(".*\\.(service|scope)")
                || !Files.isWritable(folder.resolve(".."))
                || Files.readAttributes(folder, "user:*").containsKey("delegate");
    }

    private static boolean isOwn(String pid) {
        Optional<ProcessHandle> process = ProcessHandle.of(Long.parseLong(pid));
        while (process.isPresent() && !process.get().equals(ProcessHandle.current())) {
            process = process.get().parent();
        }
        return process.isPresent();
    }

    /** Whether it has the CPU controller. It always has that of memory. */
    public boolean limitsCpu() {
        return hasCpu;
    }

    /** The path of each of a supervisor's cgroups is this, followed by the number of a launch. */
    public String prefix(int supervisorId) {
        return folder.resolve("task-" + supervisorId + "-").toString();
    }

    public Cgroup create(int supervisorId, long launch, ResourceLimits limits) throws IOException {
        return Cgroup.create(Path.of(prefix(supervisorId) + launch), limits, hasCpu);
    }
}
