package dev.lockstep.connection;

import com.google.common.base.Strings;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.ConflictException.Reason;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;

/**
 * ZooKeeper in memory, for one thread: nothing happens unless the caller makes it, and the same calls give the same
 * results. It starts as an empty cluster. {@link TreeContractTest} checks that it behaves as ZooKeeper does.
 */
public final class MemoryStore {
    private static final String ROOT = "";

    private final Map<String, Entry> entries = new HashMap<>();
    private final List<MemorySession> sessions = new ArrayList<>();
    private long transactions;

    private static final class Entry {
        final TreeSet<String> children = new TreeSet<>();
        final MemorySession owner;
        Node node;
        int childrenEverCreated;

        Entry(Node node, MemorySession owner) {
            this.node = node;
            this.owner = owner;
        }
    }

    record Event(String path, Tree.Change change) {}

    public MemoryStore() {
        entries.put(ROOT, new Entry(new Node(Bytes.of(String.valueOf(RootNode.FORMAT)), 0, 0), null));
        for (String folder : Layout.ALL_FOLDERS) {
            link(folder, new Entry(new Node(Bytes.EMPTY, 0, 0), null));
        }
        entries.get(ROOT).childrenEverCreated = Layout.ALL_FOLDERS.size();
    }

    /** A new session, connected and pinned. */
    public MemorySession open() {
        MemorySession session = new MemorySession(this);
        sessions.add(session);
        return session;
    }

    /** Every path below the root, sorted. */
    public List<String> paths() {
        return entries.keySet().stream()
                .filter(path -> !path.equals(ROOT))
                .sorted()
                .toList();
    }

    public Optional<Node> read(String path) {
        Entry entry = entries.get(key(path));
        return entry == null ? Optional.empty() : Optional.of(entry.node);
    }

    public List<String> children(String path) {
        Entry entry = entries.get(key(path));
        return entry == null ? List.of() : List.copyOf(entry.children);
    }

    /** Rises with every change, so a checker can tell whether a commit without a reply took effect. */
    public long transactions() {
        return transactions;
    }

    static String key(String path) {
        return path.equals("/") ? ROOT : path;
    }

    void commit(MemorySession session, List<Op> operations) throws ConflictException {
        transactions++;
        Deque<Runnable> undo = new ArrayDeque<>();
        List<Event> events = new ArrayList<>();
        try {
            for (Op operation : operations) {
                apply(session, operation, undo, events);
            }
        } catch (ConflictException | IllegalArgumentException e) {
            undo.forEach(Runnable::run);
            transactions--;
            throw e;
        }
        events.forEach(this::announce);
    }

    private void apply(MemorySession session, Op operation, Deque<Runnable> undo, List<Event> events)
            throws ConflictException {
        String path = key(operation.path());
        if (operation instanceof Op.Create create) {
            events.add(new Event(create(session, create, undo), Tree.Change.CREATED));
        } else if (operation instanceof Op.Update update) {
            Entry entry = expect(update, update.version());
            Node before = entry.node;
            entry.node = new Node(update.data(), before.version() + 1, before.created());
            undo.push(() -> entry.node = before);
            events.add(new Event(update.path(), Tree.Change.UPDATED));
        } else if (operation instanceof Op.Delete delete) {
            Entry entry = expect(delete, delete.version());
            if (!entry.children.isEmpty()) {
                throw new ConflictException(path, Reason.NOT_EMPTY);
            }
            unlink(path);
            undo.push(() -> link(path, entry));
            events.add(new Event(path, Tree.Change.DELETED));
        } else {
            expect(operation, ((Op.Check) operation).version());
        }
    }

    private String create(MemorySession session, Op.Create create, Deque<Runnable> undo) throws ConflictException {
        Entry parent = entries.get(Layout.parent(create.path()));
        if (parent == null) {
            throw new ConflictException(create.path(), Reason.NO_NODE);
        }
        Op.Mode mode = create.mode();
        boolean sequential = mode == Op.Mode.PERSISTENT_SEQUENTIAL || mode == Op.Mode.EPHEMERAL_SEQUENTIAL;
        boolean ephemeral = mode == Op.Mode.EPHEMERAL || mode == Op.Mode.EPHEMERAL_SEQUENTIAL;
        String path = sequential
                ? create.path() + Strings.padStart(String.valueOf(parent.childrenEverCreated), 10, '0')
                : create.path();
        if (entries.containsKey(path)) {
            throw new ConflictException(create.path(), Reason.NODE_EXISTS);
        }
        if (parent.owner != null) {
            throw new IllegalArgumentException("an ephemeral node can have no children: " + path);
        }
        link(path, new Entry(new Node(create.data(), 0, transactions), ephemeral ? session : null));
        parent.childrenEverCreated++;
        undo.push(() -> {
            parent.childrenEverCreated--;
            unlink(path);
        });
        return path;
    }

    private Entry expect(Op operation, int version) throws ConflictException {
        Entry entry = entries.get(key(operation.path()));
        if (entry == null) {
            throw new ConflictException(operation.path(), Reason.NO_NODE);
        }
        if (version != Op.ANY_VERSION && version != entry.node.version()) {
            throw new ConflictException(operation.path(), Reason.BAD_VERSION);
        }
        return entry;
    }

    private void link(String path, Entry entry) {
        entries.put(path, entry);
        entries.get(Layout.parent(path)).children.add(Layout.lastSegment(path));
        if (entry.owner != null) {
            entry.owner.ephemerals.add(path);
        }
    }

    private void unlink(String path) {
        Entry entry = entries.remove(path);
        entries.get(Layout.parent(path)).children.remove(Layout.lastSegment(path));
        if (entry.owner != null) {
            entry.owner.ephemerals.remove(path);
        }
    }

    void end(MemorySession session) {
        transactions++;
        sessions.remove(session);
        for (String path : List.copyOf(session.ephemerals)) {
            unlink(path);
            announce(new Event(path, Tree.Change.DELETED));
        }
    }

    private void announce(Event event) {
        for (MemorySession session : sessions) {
            session.offer(event);
        }
    }
}
