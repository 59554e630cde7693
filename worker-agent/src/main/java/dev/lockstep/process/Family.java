package dev.lockstep.process;

import dev.lockstep.process.ProcessTable.Entry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The processes of one launch: its leader, whatever bears its mark, and the children and sessions of all those. */
final class Family {
    private static final Logger LOG = LoggerFactory.getLogger(Family.class);
    private static final long JVM = ProcessHandle.current().pid();

    private final ProcessTable table;
    private final Mark mark;
    private final long leader;
    private final long launchedAt;
    private boolean leaderReaped;
    private boolean terminating;

    /** Remembered, because a member that was found by its parent stays one when the parent ends. */
    private final Map<Long, Entry> members = new LinkedHashMap<>();

    Family(ProcessTable table, Mark mark, long leader, long launchedAt) {
        this.table = table;
        this.mark = mark;
        this.leader = leader;
        this.launchedAt = launchedAt;
    }

    long leader() {
        return leader;
    }

    /** From now on the leader's pid may be given to a stranger. */
    synchronized void onLeaderReaped() {
        leaderReaped = true;
    }

    synchronized boolean isGone() {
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

    synchronized void terminate() {
        terminating = true;
        signal(ProcessHandle::destroy);
    }

    /** What is forked meanwhile escapes, so callers repeat this until the family is gone. */
    void kill() {
        signal(ProcessHandle::destroyForcibly);
    }

    private synchronized void signal(Consumer<ProcessHandle> send) {
        try {
            search();
            for (Entry member : members.values()) {
                // A handle signals only the process that it was made for, so checking afterwards leaves no gap.
                Optional<ProcessHandle> handle = ProcessHandle.of(member.pid());
                if (isAlive(member)) {
                    handle.ifPresent(send);
                }
            }
        } catch (IOException e) {
            LOG.debug("Cannot see the processes of {}", leader, e);
        }
    }

    private boolean isAlive(Entry member) throws IOException {
        return table.find(member.pid()).filter(member::isSameProcess).isPresent();
    }

    /** Renews the members, parents first so that no script sees one command die and goes on to its next. */
    private void search() throws IOException {
        List<Entry> candidates = new ArrayList<>();
        if (!leaderReaped) {
            table.find(leader).ifPresent(candidates::add);
        }
        candidates.addAll(table.since(leader, launchedAt));
        // While a session has members its id is not given out again, so a stranger with that pid proves it empty.
        boolean pidReused = candidates.stream().anyMatch(entry -> entry.pid() == leader && !isLeader(entry));
        Map<Long, Entry> found = new LinkedHashMap<>();
        for (Entry entry : candidates) {
            if (isLeader(entry) || (!pidReused && entry.session() == leader) || isKnownOrMarked(entry)) {
                found.put(entry.pid(), entry);
            }
        }
        for (int known = 0; found.size() > known; ) {
            known = found.size();
            for (Entry entry : candidates) {
                if (found.containsKey(entry.parent()) || found.containsKey(entry.session())) {
                    found.putIfAbsent(entry.pid(), entry);
                }
            }
        }
        members.clear();
        members.putAll(found);
    }

    private boolean isLeader(Entry entry) {
        return !leaderReaped && entry.pid() == leader && entry.parent() == JVM;
    }

    private boolean isKnownOrMarked(Entry entry) {
        Entry known = members.get(entry.pid());
        if (known != null && known.isSameProcess(entry)) {
            return true;
        }
        // The JVM's children are other launches, unless it is a container's first process and inherits the orphans.
        return (entry.parent() != JVM || JVM == 1) && table.bears(entry.pid(), mark);
    }
}
