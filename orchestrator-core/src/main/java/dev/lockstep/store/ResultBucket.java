package dev.lockstep.store;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.protocol.Output;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Reads one bucket of {@link Results}. Its outputs may be as large as a phase's limit, and are stored in the order in
 * which tasks ended. To return them by index in bounded memory, it holds a window of them at a time, and reads the
 * pages again for each window.
 */
final class ResultBucket {

    private static final int WINDOW_BYTES = 2 * Limits.MIB;

    /** Most sealed pages take a few KiB, and the largest as much as a transaction. */
    private static final int READ_AT_ONCE = 8;

    private final Tree tree;
    private final String path;

    /**
     * A task's latest result.
     *
     * @param page the node that holds it
     */
    private record Entry(TaskResult result, String page) {}

    /** Takes one result, with its output's content. */
    interface ResultVisitor {
        void visit(TaskResult result) throws IOException;
    }

    ResultBucket(Tree tree, String path) {
        this.tree = tree;
        this.path = path;
    }

    /** Visits every result without its output's content, in no order, and perhaps twice. */
    void forEach(Consumer<TaskResult> visitor) {
        scan((result, page) -> visitor.accept(withoutContent(result)));
    }

    /**
     * Visits the results that are not in the known sealed pages, in no order and perhaps twice, and adds the pages that it
     * has read to those.
     */
    void forEachOutside(Set<String> knownPages, ResultVisitor visitor) throws IOException {
        // The newest results are read first: if they are sealed meanwhile they are seen twice, rather than missed.
        Optional<Node> newest = tree.read(path);
        if (newest.isEmpty()) {
            return;
        }
        visitAll(newest.get().data(), visitor);
        List<String> pages = tree.children(path).stream()
                .filter(page -> !knownPages.contains(page))
                .toList();
        Iterator<Bytes> contents = Pages.fetch(tree, Layout.below(path, pages), READ_AT_ONCE);
        for (String page : pages) {
            visitAll(Codec.expand(contents.next()), visitor);
            knownPages.add(page);
        }
    }

    private static void visitAll(Bytes json, ResultVisitor visitor) throws IOException {
        for (TaskResult result : Codec.sequence(json, TaskResult.class)) {
            visitor.visit(result);
        }
    }

    /** Visits the output of each task whose latest result is accepted, in index order. */
    void forEachOutput(RunId run, Predicate<TaskResult> accepted, Results.OutputVisitor visitor) throws IOException {
        SortedMap<Integer, Entry> latest = new TreeMap<>();
        AtomicLong seen = new AtomicLong();
        scan((result, page) -> {
            // The bucket's own node cannot be read again, since what it holds may be sealed meanwhile.
            boolean keep = page.equals(path) || seen.addAndGet(inlineBytes(result)) <= WINDOW_BYTES;
            latest.merge(
                    result.outcome().index(),
                    new Entry(keep ? result : withoutContent(result), page),
                    (known, found) -> Results.IN_ORDER.compare(found.result(), known.result()) > 0 ? found : known);
        });
        List<Entry> window = new ArrayList<>();
        int bytes = 0;
        for (Entry entry : latest.values()) {
            if (entry.result().outcome().output() != null && accepted.test(entry.result())) {
                window.add(entry);
                bytes += inlineBytes(entry.result());
            }
            if (bytes >= WINDOW_BYTES) {
                visit(run, window, visitor);
                window.clear();
                bytes = 0;
            }
        }
        visit(run, window, visitor);
    }

    private void visit(RunId run, List<Entry> window, Results.OutputVisitor visitor) throws IOException {
        NavigableMap<TaskResult, TaskResult> whole = new TreeMap<>(Results.IN_ORDER);
        Set<String> pages = new TreeSet<>();
        for (Entry entry : window) {
            whole.put(entry.result(), entry.result());
            if (outputOf(entry.result()).content().size() < inlineBytes(entry.result())) {
                pages.add(entry.page());
            }
        }
        scanSealed(List.copyOf(pages), (result, page) -> whole.replace(result, result));
        for (TaskResult result : whole.values()) {
            Output output = outputOf(result);
            visitor.visit(
                    result,
                    output,
                    output.pages() == 0
                            ? new ByteArrayInputStream(output.content().array())
                            : Pages.open(
                                    tree,
                                    Results.outputPrefix(run, result.outcome().task()),
                                    output.pages()));
        }
    }

    private void scan(BiConsumer<TaskResult, String> visitor) {
        // The newest results are read first: if they are sealed meanwhile they are seen twice, rather than missed.
        Optional<Node> newest = tree.read(path);
        if (newest.isPresent()) {
            Codec.sequence(newest.get().data(), TaskResult.class).forEach(result -> visitor.accept(result, path));
            scanSealed(Layout.below(path, tree.children(path)), visitor);
        }
    }

    private void scanSealed(List<String> pages, BiConsumer<TaskResult, String> visitor) {
        Iterator<Bytes> contents = Pages.fetch(tree, pages, READ_AT_ONCE);
        for (String page : pages) {
            Codec.sequence(Codec.expand(contents.next()), TaskResult.class)
                    .forEach(result -> visitor.accept(result, page));
        }
    }

    private static Output outputOf(TaskResult result) {
        return requireNonNull(result.outcome().output());
    }

    private static int inlineBytes(TaskResult result) {
        Output output = result.outcome().output();
        return output == null || output.pages() > 0 ? 0 : output.bytes();
    }

    static TaskResult withoutContent(TaskResult result) {
        Output output = result.outcome().output();
        return output == null
                ? result
                : new TaskResult(
                        result.worker(), result.outcome().withOutput(output.withoutContent()), result.retried());
    }
}
