package dev.lockstep.process.tree;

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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The processes of one launch: its leader, whatever bears its mark, and the children and sessions of all those. */
public final class ProcessTree {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessTree.class);

    private final ProcessTable table;
    private final ProcessTag mark;
    private final long leader;
    private final long launchedAt;
    /** Sends CONT, which the JDK cannot. */
    private final LongConsumer resume;

    private boolean leaderReaped;
    private boolean terminating;

    /** Remembered, because a member that was found by its parent stays one when the parent ends. */
    private final Map<Long, Entry> members = new LinkedHashMap<>();

    /** Members that belong to another user by now, as through sudo. Waiting for them could take forever. */
    private final Set<Long> beyondReach = new HashSet<>();

    public ProcessTree(ProcessTable table, ProcessTag mark, long leader, long launchedAt, LongConsumer resume) {
        this.table = table;
        this.resume = resume;
        this.mark = mark;
        this.leader = leader;
        this.launchedAt = launchedAt;
    }

    public long leader() {
        return leader;
    }

    /** From now on the leader's pid may be given to a stranger. */
    public synchronized void onLeaderReaped() {
        leaderReaped = true;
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
                // These were forked after the TERM, and have outlived everyone who got it.
                terminate();
            }
            return members.isEmpty();
        } catch (IOException e) {
            LOG.debug("Cannot see the processes of {}", leader, e);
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
            LOG.debug("Cannot see the processes of {}", leader, e);
        }
        return members.keySet().stream().map(ProcessTree::describe).toList();
    }

    private static String describe(long pid) {
        Optional<String> program =
                ProcessHandle.of(pid).flatMap(process -> process.info().command());
        return program.map(path -> new File(path).getName() + " ").orElse("") + "(pid " + pid + ")";
    }

    /** What is forked meanwhile escapes, so callers repeat this until the family is gone. */
    public synchronized void kill() {
        for (long pid : signal(ProcessHandle::destroyForcibly)) {
            LOG.warn("Process {} is left running: it now belongs to another user, so it cannot be killed", pid);
            beyondReach.add(pid);
        }
    }

    /** Returns the members that refused it. */
    private List<Long> signal(Predicate<ProcessHandle> send) {
        List<Long> refused = new ArrayList<>();
        try {
            search();
            for (Entry member : members.values()) {
                // A handle signals only the process that it was made for, so checking afterwards leaves no gap.
                Optional<ProcessHandle> handle = ProcessHandle.of(member.pid());
                if (handle.isPresent() && isAlive(member) && !send.test(handle.get()) && isAlive(member)) {
                    refused.add(member.pid());
                }
            }
        } catch (IOException e) {
            LOG.debug("Cannot see the processes of {}", leader, e);
        }
        return refused;
    }

    private boolean isAlive(Entry member) throws IOException {
        return table.find(member.pid()).filter(member::isSameProcess).isPresent();
    }

    /** Renews the members, oldest first, so that a script is signalled before the command that it waits for. */
    private void search() throws IOException {
        List<Entry> candidates = new ArrayList<>();
        Map<Long, Entry> found = new LinkedHashMap<>();
        Consumer<Entry> visitor = entry -> {
            candidates.add(entry);
            if (isLeader(entry) || isKnownOrMarked(entry)) {
                found.put(entry.pid(), entry);
            }
        };
        if (!leaderReaped) {
            table.find(leader).ifPresent(visitor);
        }
        table.visitSince(leader, launchedAt, visitor);
        // While a session has members its id is not given out again, so a stranger with that pid proves it empty.
        boolean pidReused = candidates.stream().anyMatch(entry -> entry.pid() == leader && !isLeader(entry));
        for (int known = -1; found.size() > known; ) {
            known = found.size();
            for (Entry entry : candidates) {
                boolean inLeadersSession = !pidReused && entry.session() == leader;
                if (inLeadersSession || found.containsKey(entry.parent()) || found.containsKey(entry.session())) {
                    found.putIfAbsent(entry.pid(), entry);
                }
            }
        }
        members.clear();
        members.putAll(found);
        members.keySet().removeAll(beyondReach);
    }

    private boolean isLeader(Entry entry) {
        return !leaderReaped && entry.pid() == leader && entry.parent() == ProcessTable.JVM;
    }

    private boolean isKnownOrMarked(Entry entry) {
        Entry known = members.get(entry.pid());
        if (known != null && known.isSameProcess(entry)) {
            return true;
        }
        return !entry.isStartedByThisJvm() && table.bears(entry.pid(), mark);
    }
}
