package dev.lockstep.coordination;

import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Cluster-wide settings, stored as one node per key, which clients can watch for changes. */
public final class ClusterConfig {
    /** The number of keys is limited because every worker keeps all of them, in memory and on disk. */
    static final int MAX_KEYS = 1_000;

    /** Keys become file names on workers, so none is hidden, looks like an option or leaves its folder. */
    private static final Pattern KEY = Pattern.compile("\\w[\\w.-]{0," + (Limits.NAME_CHARACTERS - 1) + "}");

    private final Tree tree;

    public ClusterConfig(Tree tree) {
        this.tree = tree;
    }

    public static void checkKey(String key) {
        if (!KEY.matcher(key).matches()) {
            throw new RefusedException("'" + Text.printable(Text.abbreviate(key, 40))
                    + "' is not a config key: use up to " + Limits.NAME_CHARACTERS
                    + " letters, digits, '_', '.' and '-', and start with neither '.' nor '-'");
        }
    }

    public void set(String key, String value) {
        String path = path(key);
        Bytes data = Bytes.of(value);
        if (data.size() > Limits.VALUE_BYTES) {
            throw new RefusedException("a config value may be at most " + Text.size(Limits.VALUE_BYTES));
        }
        // The loop repeats only when others have both created and deleted the key meanwhile.
        while (!StoreCalls.tryCommit(tree, Op.update(path, data))) {
            if (tree.children(Layout.CONFIG).size() >= MAX_KEYS) {
                throw new RefusedException("the config may have at most " + Text.count(MAX_KEYS, "key"));
            }
            if (StoreCalls.tryCommit(tree, Op.create(path, data))) {
                return;
            }
        }
    }

    public Optional<String> get(String key) {
        return tree.read(path(key)).map(node -> node.data().text());
    }

    /** Returns whether there was such a key. */
    public boolean delete(String key) {
        return StoreCalls.tryCommit(tree, Op.delete(path(key)));
    }

    /** All keys, in order, with their values. */
    public Map<String, String> list() {
        return read(tree.children(Layout.CONFIG).stream().map(Layout::unescape).toList());
    }

    /**
     * Delivers the whole config before it returns, and again after every change, from a thread of its own. Changes in
     * quick succession, or during a disconnect, may arrive as one. The watch ends when it is closed or its session is.
     */
    public Tree.Watch watch(Consumer<Map<String, String>> listener) {
        return ConfigWatch.start(tree, listener);
    }

    /** Reads the given keys, leaving out those that do not exist. */
    Map<String, String> read(List<String> keys) {
        List<Optional<Node>> nodes =
                tree.read(keys.stream().map(ClusterConfig::path).toList());
        Map<String, String> values = new TreeMap<>();
        for (int at = 0; at < keys.size(); at++) {
            String key = keys.get(at);
            nodes.get(at).ifPresent(node -> values.put(key, node.data().text()));
        }
        return values;
    }

    private static String path(String key) {
        checkKey(key);
        return Layout.named(Layout.CONFIG, key);
    }
}
