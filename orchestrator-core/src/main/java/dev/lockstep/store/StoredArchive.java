package dev.lockstep.store;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.Archive;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.store.tree.Tree;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The {@link Archive} in ZooKeeper. */
public final class StoredArchive implements Archive {
    private final Tree tree;
    /** Kept while the heap has room, since a job file can be megabytes and any number of jobs can be queued. */
    private final Cache<String, JobSpec> specs =
            CacheBuilder.newBuilder().softValues().maximumSize(1_000).build();

    public StoredArchive(Tree tree) {
        this.tree = tree;
    }

    @Override
    public JobSpec spec(JobHeader.Bundle bundle) {
        return specs.asMap().computeIfAbsent(bundle.token(), new Bundles(tree)::spec);
    }

    @Override
    public List<PhaseRun> storedRuns(long job) {
        return new Jobs(tree).storedRuns(job);
    }

    @Override
    public List<PhaseId> barriers(long job) {
        return tree.children(Layout.BARRIERS).stream()
                .map(PhaseId::parse)
                .filter(phase -> phase.job() == job)
                .toList();
    }

    @Override
    public Map<Integer, TaskResult> results(RunId run, int from, int to) {
        Map<Integer, TaskResult> latest = new HashMap<>();
        for (int bucket = from / Results.BUCKET_TASKS; bucket * Results.BUCKET_TASKS < to; bucket++) {
            latest.putAll(new Results(tree).latestIn(run, bucket).subMap(from, to));
        }
        return latest;
    }

    @Override
    public boolean hasLine(PhaseRun run, int bucket, String line) {
        try {
            return new Results(tree).hasLine(run, bucket, line);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
