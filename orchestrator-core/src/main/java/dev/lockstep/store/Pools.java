package dev.lockstep.store;

import com.google.common.primitives.Ints;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.InvalidArgumentException;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** The pools, each of which caps the running tasks of all phases that name it. */
public final class Pools {
    /** The coordinator reads them all when one changes. */
    private static final int MOST = 1_000;

    private final Tree tree;

    public Pools(Tree tree) {
        this.tree = tree;
    }

    /** The sizes, by name. One that cannot be read is 0. */
    public SortedMap<String, Integer> read() {
        List<String> names = tree.children(Layout.POOLS);
        Iterator<Optional<Node>> nodes =
                tree.read(Layout.below(Layout.POOLS, names)).iterator();
        SortedMap<String, Integer> sizes = new TreeMap<>();
        for (String name : names) {
            nodes.next()
                    .ifPresent(node -> sizes.put(
                            Layout.unescape(name),
                            Objects.requireNonNullElse(Ints.tryParse(node.data().text()), 0)));
        }
        return sizes;
    }

    public void set(String name, int size) {
        new ClusterFormat(tree).requireUpgraded("a pool");
        if (name.isBlank()
                || name.length() > Limits.NAME_CHARACTERS
                || !Text.printable(name).equals(name)) {
            throw new InvalidArgumentException(
                    "a pool's name is 1 to " + Limits.NAME_CHARACTERS + " printable characters");
        }
        if (size < 0 || size > Limits.TASKS) {
            throw new InvalidArgumentException("a pool's size is from 0 to " + Text.count(Limits.TASKS, "task"));
        }
        String path = Layout.named(Layout.POOLS, name);
        boolean exists = tree.read(path).isPresent();
        if (!exists && tree.children(Layout.POOLS).size() >= MOST) {
            throw new RefusedException("a cluster has at most " + Text.count(MOST, "pool"));
        }
        Bytes data = Bytes.of(Integer.toString(size));
        try {
            tree.commit(List.of(exists ? Op.update(path, data) : Op.create(path, data)));
        } catch (ConflictException e) {
            throw new RefusedException("pool " + name + " has just been changed by someone else; try again", e);
        }
    }

    public void delete(String name) {
        try {
            if (!name.isEmpty()) {
                tree.commit(List.of(Op.delete(Layout.named(Layout.POOLS, name))));
                return;
            }
        } catch (ConflictException e) {
            // It is refused below.
        }
        throw new RefusedException("no pool is named " + Text.printable(name));
    }
}
