package dev.lockstep.store;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Appends to the buckets that {@link Results} reads. It caches recent buckets, so there must be only one writer. */
public final class ResultWriter {
    private final Tree tree;
    private final Cache<String, Bytes> newest =
            CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(256).build();

    public ResultWriter(Tree tree) {
        this.tree = tree;
    }

    /**
     * The operations that add results to a run. Call it at most once per run and transaction. If that transaction is
     * not committed, {@link #forget} must be called.
     */
    public List<Op> append(RunId run, List<TaskResult> results) {
        List<Op> operations = new ArrayList<>();
        results.stream()
                .collect(Collectors.groupingBy(result -> result.outcome().index() / Results.BUCKET_TASKS))
                .forEach((bucket, added) -> append(Results.bucketPath(run, bucket), added, operations));
        return operations;
    }

    private void append(String bucket, List<TaskResult> added, List<Op> operations) {
        Optional<Bytes> before = Optional.ofNullable(newest.getIfPresent(bucket))
                .or(() -> tree.read(bucket).map(Node::data));
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        joined.writeBytes(before.orElse(Bytes.EMPTY).array());
        for (TaskResult result : added) {
            joined.writeBytes(Codec.json(result).array());
            joined.write('\n');
        }
        Bytes all = Bytes.wrap(joined.toByteArray());
        boolean sealing = all.size() > TaskResult.UNSEALED_BYTES;
        Bytes after = sealing ? Bytes.EMPTY : all;
        operations.add(before.isPresent() ? Op.update(bucket, after) : Op.create(bucket, after));
        if (sealing) {
            operations.add(new Op.Create(bucket + "/page", Codec.compress(all), Op.Mode.PERSISTENT_SEQUENTIAL));
        }
        newest.put(bucket, after);
    }

    public void forget() {
        newest.invalidateAll();
    }
}
