package dev.lockstep.store;

import dev.lockstep.job.Bytes;
import dev.lockstep.job.Limits;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Values too large for one znode. ZooKeeper drops the connection at 1 MiB, so nothing we send comes near it. */
final class Pages {
    static final int PAGE_BYTES = 256 * Limits.KIB;

    private Pages() {}

    static List<Bytes> split(Bytes value) {
        List<Bytes> pages = new ArrayList<>();
        for (int from = 0; from < value.size(); from += PAGE_BYTES) {
            pages.add(value.slice(from, Math.min(value.size(), from + PAGE_BYTES)));
        }
        return pages;
    }

    static String path(String prefix, int page) {
        return prefix + "." + page;
    }

    static Bytes read(Tree tree, String prefix, int pages) {
        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        for (Optional<Node> page : tree.read(
                IntStream.range(0, pages).mapToObj(at -> path(prefix, at)).toList())) {
            whole.writeBytes(page.orElseThrow(DeletedException::new).data().array());
        }
        return Bytes.wrap(whole.toByteArray());
    }
}
