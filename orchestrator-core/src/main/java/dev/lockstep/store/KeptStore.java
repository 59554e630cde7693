package dev.lockstep.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.job.state.Kept;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Tree;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Where the {@link Kept} records are. One that cannot be decoded is left out of what is read. */
public final class KeptStore {
    private static final int READ_AT_ONCE = 500;

    private final Tree tree;

    public KeptStore(Tree tree) {
        this.tree = tree;
    }

    /** False in a cluster of format 1, which keeps none. */
    public boolean exists() {
        return tree.read(Layout.HISTORY).isPresent();
    }

    /** The names of the records of a kind, sorted. */
    public List<String> names(Kept.Kind kind) {
        return tree.children(folder(kind)).stream().map(Layout::unescape).toList();
    }

    /** The named records, which are read as the stream is consumed. */
    public <T extends Kept> Stream<T> read(Kept.Kind kind, List<String> names, Class<T> type) {
        return Lists.partition(names, READ_AT_ONCE).stream()
                .flatMap(some -> tree.read(Lists.transform(some, name -> path(new Kept.Key(kind, name)))).stream())
                .flatMap(Optional::stream)
                .flatMap(node -> decoded(node, type));
    }

    private static <T extends Kept> Stream<T> decoded(Node node, Class<T> type) {
        try {
            T record = Codec.decode(node, type);
            // JSON that lacks a part decodes too.
            requireNonNull(record.key().name());
            return Stream.of(record);
        } catch (RuntimeException damaged) {
            return Stream.empty();
        }
    }

    public static String path(Kept.Key key) {
        return Layout.named(folder(key.kind()), key.name());
    }

    private static String folder(Kept.Kind kind) {
        return switch (kind) {
            case HISTORY -> Layout.HISTORY;
            case OUTCOMES -> Layout.OUTCOMES;
            case DEPARTURE -> Layout.DEPARTED;
        };
    }
}
