package dev.lockstep.store;

import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import dev.lockstep.job.Bytes;
import dev.lockstep.job.Limits;
import dev.lockstep.job.Output;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.RunId;
import dev.lockstep.job.RunningTask;
import dev.lockstep.job.TaskResult;
import dev.lockstep.job.TaskState;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The stored results of phases. They are grouped into buckets of neighbouring indices, so that they can be streamed in
 * order and one task can be found without reading the rest. A bucket's node holds its newest results as JSON; {@link
 * ResultWriter} moves them into compressed children as they add up.
 */
public final class Results {
    /** How many neighbouring tasks are read together. */
    public static final int BUCKET_TASKS = TaskResult.BUCKET_TASKS;
    /** An output up to this size is stored with its result; a larger one as pages of its own. */
    public static final int INLINE_OUTPUT_BYTES = 64 * Limits.KIB;

    private static final int SAMPLED_BUCKETS = 8;
    private static final int SAMPLED_PAGES = 16;

    private static final Comparator<TaskResult> IN_ORDER = Comparator.<TaskResult>comparingInt(
                    result -> result.outcome().index())
            .thenComparingInt(result -> result.outcome().task().attempt());

    private final Tree tree;

    public Results(Tree tree) {
        this.tree = tree;
    }

    /** Every attempt's result from the task {@code from} on, by index and then attempt, read as it is consumed. */
    public Stream<TaskResult> attempts(RunId run, int from) {
        return eachBucket(run, from, bucket -> bucket(run, bucket))
                .filter(result -> result.outcome().index() >= from);
    }

    /** The same, with only the latest attempt of each task. {@link PhaseRun#stateOf} tells what it means. */
    public Stream<TaskResult> latest(RunId run, int from) {
        return eachBucket(run, from, bucket -> latestIn(run, bucket).values())
                .filter(result -> result.outcome().index() >= from);
    }

    /** One task's results, by attempt. */
    public List<TaskResult> attemptsOf(RunId run, int index) {
        return bucket(run, index / BUCKET_TASKS).stream()
                .filter(result -> result.outcome().index() == index)
                .toList();
    }

    /** The latest result of each task in a bucket, by index. */
    public SortedMap<Integer, TaskResult> latestIn(RunId run, int bucket) {
        SortedMap<Integer, TaskResult> latest = new TreeMap<>();
        bucket(run, bucket).forEach(result -> latest.put(result.outcome().index(), result));
        return latest;
    }

    /** All of a run's results if they are few; otherwise a few thousand, from pages spread from first to last. */
    public List<TaskResult> sample(RunId run) {
        List<String> buckets = evenly(buckets(run, 0), SAMPLED_BUCKETS).stream()
                .map(bucket -> bucketPath(run, bucket))
                .toList();
        Set<TaskResult> results = new TreeSet<>(IN_ORDER);
        tree.read(buckets).stream()
                .flatMap(Optional::stream)
                .forEach(newest -> results.addAll(Codec.sequence(newest.data(), TaskResult.class)));
        List<List<String>> names = tree.children(buckets);
        List<String> pages = IntStream.range(0, buckets.size())
                .boxed()
                .flatMap(at ->
                        Layout.below(buckets.get(at), names.get(at)).stream().sorted())
                .toList();
        tree.read(evenly(pages, SAMPLED_PAGES)).stream()
                .flatMap(Optional::stream)
                .forEach(page -> results.addAll(Codec.sequence(Codec.expand(page.data()), TaskResult.class)));
        return List.copyOf(results);
    }

    private static <T> List<T> evenly(List<T> all, int most) {
        return all.size() <= most
                ? all
                : IntStream.range(0, most)
                        .mapToObj(at -> all.get(at * (all.size() - 1) / (most - 1)))
                        .toList();
    }

    /** Writes a phase's output: that of its tasks that succeeded, in index order. */
    public void writeOutput(PhaseRun phase, OutputStream out) throws IOException {
        if (phase.tally().yield().bytes() == 0) {
            return;
        }
        Iterator<TaskResult> results = latest(phase.run(), 0).iterator();
        while (results.hasNext()) {
            TaskResult result = results.next();
            Output output = result.outcome().output();
            if (output != null && phase.stateOf(result) == TaskState.SUCCEEDED) {
                String prefix = outputPrefix(phase.run(), result.outcome().task());
                out.write((output.pages() == 0 ? output.content() : Pages.read(tree, prefix, output.pages())).array());
            }
        }
    }

    /** The writes, one per transaction, that store a large output before its outcome is reported. */
    public static List<Op> outputPages(RunId run, RunningTask task, Bytes content) {
        List<Bytes> pages = Pages.split(content);
        return IntStream.range(0, pages.size())
                .mapToObj(page -> Op.create(Pages.path(outputPrefix(run, task), page), pages.get(page)))
                .toList();
    }

    private static String outputPrefix(RunId run, RunningTask task) {
        return Jobs.path(run) + "/output." + task.index() + "." + task.attempt();
    }

    /** Uses Guava's concatenation, since {@code flatMap} reads everything as soon as it is iterated. */
    private Stream<TaskResult> eachBucket(RunId run, int from, IntFunction<Collection<TaskResult>> read) {
        return Streams.stream(Iterables.concat(Iterables.transform(buckets(run, from), read::apply)));
    }

    private List<Integer> buckets(RunId run, int from) {
        return tree.children(Jobs.path(run)).stream()
                .filter(name -> Character.isDigit(name.charAt(0)))
                .map(Integer::valueOf)
                .filter(bucket -> bucket >= from / BUCKET_TASKS)
                .sorted()
                .toList();
    }

    private List<TaskResult> bucket(RunId run, int bucket) {
        String path = bucketPath(run, bucket);
        // The newest results are read first: if they are sealed meanwhile they are seen twice, rather than missed.
        Optional<Node> newest = tree.read(path);
        if (newest.isEmpty()) {
            return List.of();
        }
        Set<TaskResult> results = new TreeSet<>(IN_ORDER);
        results.addAll(Codec.sequence(newest.get().data(), TaskResult.class));
        for (Optional<Node> sealed : tree.read(Layout.below(path, tree.children(path)))) {
            results.addAll(Codec.sequence(
                    Codec.expand(sealed.orElseThrow(DeletedException::new).data()), TaskResult.class));
        }
        return List.copyOf(results);
    }

    static String bucketPath(RunId run, int bucket) {
        return Jobs.path(run) + "/" + bucket;
    }
}
