package dev.lockstep.store;

import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import dev.lockstep.job.protocol.Output;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.ChunkedInputStream;
import dev.lockstep.value.SpillBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Splits a value that is too large for one znode into numbered pages, and reads it back. */
final class Pages {

    static final int PAGE_BYTES = Output.PAGE_BYTES;

    /** How many pages a reader fetches in one round trip, and so keeps in memory. */
    static final int READ_AT_ONCE = 4;

    private Pages() {}

    static Bytes page(SpillBuffer value, int page) throws IOException {
        return value.read((long) page * PAGE_BYTES, PAGE_BYTES);
    }

    static String path(String prefix, int page) {
        return prefix + "." + page;
    }

    /** The value, fetched as it is read. */
    static InputStream open(Tree tree, String prefix, int pages) {
        Iterator<Bytes> contents = fetch(
                tree, IntStream.range(0, pages).mapToObj(at -> path(prefix, at)).toList(), READ_AT_ONCE);
        return new ChunkedInputStream() {
            @Override
            protected @Nullable Bytes nextChunk() {
                return contents.hasNext() ? contents.next() : null;
            }
        };
    }

    /** The data of nodes that must exist, fetched as it is consumed. */
    static Iterator<Bytes> fetch(Tree tree, List<String> paths, int atOnce) {
        return Iterators.transform(
                Iterables.concat(Iterables.transform(Lists.partition(paths, atOnce), some -> tree.read(some)))
                        .iterator(),
                node -> node.orElseThrow(DeletedException::new).data());
    }
}
