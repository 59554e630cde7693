package dev.lockstep.process.tree;

import dev.lockstep.process.os.Cgroup;
import dev.lockstep.process.tree.ProcessTable.Entry;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The processes of one launch: its root process, every process with its tag or in its cgroup, and the children and session members of
 * all those.
 */
public final class ProcessTree {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessTree.class);

    private final ProcessTable table;
    private final ProcessTag tag;
    private final long rootPid;
    private final long launchedAt;
    /** Sends CONT, which the JDK cannot. */
    private final LongConsumer resume;

    private final @Nullable Cgroup cgroup;

    private boolean rootReaped;
    private boolean terminating;

    /**
     * Kept between searches, because a member that was found through its parent is still one after that parent ends.
     */
    private final Map<Long, Entry> members = new LinkedHashMap<>();

    /** Members that now belong to another user, as after sudo. They cannot be killed, so they are not waited for. */
    private final Set<Long> unkillable = new HashSet<>();

    public ProcessTree(
            ProcessTable table,
            ProcessTag tag,
            long rootPid,
            long launchedAt,
            LongConsumer resume,
            @Nullable Cgroup cgroup) {
        this.cgroup = cgroup;
        this.table = table;
        this.resume = resume;
        this.tag = tag;
        this.rootPid = rootPid;
        this.launchedAt = launchedAt;
    }

    public long rootPid() {
        return rootPid;
    }

    /** Records that the root process was reaped, after which its pid may be reused by an unrelated process. */
    public synchronized void onRootReaped() {
        rootReaped = true;
    }

    public synchronized boolean isGone() {
        try {
            for (Entry member : members.values()) {
                if (isAlive(member)) {
                    return false;
                }
            }
            search();
            if (terminating && !members.isEmpty()) {
                // These were forked after TERM was sent, and every process that received it has ended.
                terminate();
            }
            return members.isEmpty();
        } catch (IOException e) {
            LOG.debug("Cannot see the processes of {}", rootPid, e);
            return false;
        }
    }

    public synchronized void terminate() {
        terminating = true;
        signal(ProcessHandle::destroy);
        // A suspended process would not see its TERM, and so would get no time to clean up.
        members.values().stream().filter(Entry::suspended).forEach(member -> resume.accept(member.pid()));
    }

    /** The programs of the members that are alive now, each with its pid. */
    public synchronized List<String> describe() {
        try {
            search();
        } catch (IOException e) {
            LOG.debug("Cannot see the processes of {}", rootPid, e);
        }
        return members.keySet().stream().map(ProcessTree::describe).toList();
    }

    private static String describe(long pid) {
        Optional<String> program =
                ProcessHandle.of(pid).flatMap(process -> process.info().command());
        return program.map(path -> new File(path).getName() + " ").orElse("") + "(pid " + pid + ")";
    }

    /**
     * Sends KILL to every member. A process forked meanwhile is missed, so callers repeat this until {@link #isGone}.
     */
    public synchronized void kill() {
        if (cgroup != null) {
            cgroup.kill();
        }
        for (long pid : signal(ProcessHandle::destroyForcibly)) {
            LOG.warn("Process {} is left running: it now belongs to another user, so it cannot be killed", pid);
            unkillable.add(pid);
        }
    }

    /** Signals every member, and returns the pids of those that this process is not permitted to signal. */
    private List<Long> signal(Predicate<ProcessHandle> send) {
        List<Long> refused = new ArrayList<>();
        try {
            search();
            for (Entry member : members.values()) {
                // A handle is bound to one process, so checking identity after getting it rules out a reused pid.
                Optional<ProcessHandle> handle = ProcessHandle.of(member.pid());
                if (handle.isPresent() && isAlive(member) && !send.test(handle.get()) && isAlive(member)) {
                    refused.add(member.pid());
                }
            }
        } catch (IOException e) {
            LOG.debug("Cannot see the processes of {}", rootPid, e);
        }
        return refused;
    }

    private boolean isAlive(Entry member) throws IOException {
        return table.find(member.pid()).filter(member::isSameProcess).isPresent();
    }

    /** Refreshes the members, oldest first, so that a script is signalled before the command that it waits for. */
    private void search() throws IOException {
        List<Entry> candidates = new ArrayList<>();
        Map<Long, Entry> found = new LinkedHashMap<>();
        Consumer<Entry> visitor = entry -> {
            candidates.add(entry);
            if (isRoot(entry) || isKnownOrTagged(entry)) {
                found.put(entry.pid(), entry);
            }
        };
        if (!rootReaped) {
            table.find(rootPid).ifPresent(visitor);
        }
        table.visitSince(rootPid, launchedAt, visitor);
        addCgroup(found);
        addDescendants(candidates, found);
        members.clear();
        members.putAll(found);
        members.keySet().removeAll(unkillable);
    }

    /**
     * The live members, to measure them. It costs less than a search, and may miss the newest.
     *
     * @param known the members that the last call gave
     */
    synchronized List<Entry> sample(Map<Long, Entry> known) throws IOException {
        List<Entry> candidates = new ArrayList<>();
        table.visitLately(rootPid, launchedAt, candidates::add);
        Map<Long, Entry> found = new LinkedHashMap<>();
        table.findLately(rootPid).filter(this::isRoot).ifPresent(root -> found.put(rootPid, root));
        for (Entry member : known.values()) {
            if (!found.containsKey(member.pid())) {
                refresh(member).ifPresent(entry -> found.put(entry.pid(), entry));
            }
        }
        candidates.stream()
                .filter(entry ->
                        !found.containsKey(entry.pid()) && table.mayBeOrphan(entry) && table.hasTag(entry.pid(), tag))
                .forEach(entry -> found.put(entry.pid(), entry));
        addCgroup(found);
        Set<Long> current = Set.copyOf(found.keySet());
        addDescendants(candidates, found);
        List<Entry> living = new ArrayList<>();
        for (Entry member : found.values()) {
            (current.contains(member.pid()) ? Optional.of(member) : refresh(member)).ifPresent(living::add);
        }
        return living;
    }

    private Optional<Entry> refresh(Entry member) throws IOException {
        return table.findLately(member.pid()).filter(member::isSameProcess);
    }

    private void addCgroup(Map<Long, Entry> found) throws IOException {
        for (long pid : cgroup == null ? List.<Long>of() : cgroup.pids()) {
            if (!found.containsKey(pid)) {
                table.find(pid).ifPresent(entry -> found.put(pid, entry));
            }
        }
    }

    private void addDescendants(List<Entry> candidates, Map<Long, Entry> found) {
        // A pid is not reused while a session with that id has members. So if it was reused, the root's session is
        // empty.
        boolean pidReused = candidates.stream().anyMatch(entry -> entry.pid() == rootPid && !isRoot(entry));
        for (int known = -1; found.size() > known; ) {
            known = found.size();
            for (Entry entry : candidates) {
                boolean inRootSession = !pidReused && entry.session() == rootPid;
                if (inRootSession || found.containsKey(entry.parent()) || found.containsKey(entry.session())) {
                    found.putIfAbsent(entry.pid(), entry);
                }
            }
        }
    }

    private boolean isRoot(Entry entry) {
        return !rootReaped && entry.pid() == rootPid && entry.parent() == ProcessTable.JVM;
    }

    private boolean isKnownOrTagged(Entry entry) {
        Entry known = members.get(entry.pid());
        if (known != null && known.isSameProcess(entry)) {
            return true;
        }
        return !entry.isStartedByThisJvm() && table.hasTag(entry.pid(), tag);
    }
}
