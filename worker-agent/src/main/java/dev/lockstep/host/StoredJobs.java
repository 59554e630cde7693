package dev.lockstep.host;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.store.Bundles;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Results;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Items;
import dev.lockstep.value.SpillBuffer;
import dev.lockstep.workspace.JobSource;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.stream.Stream;

/** The {@link JobSource} that reads from ZooKeeper. */
final class StoredJobs implements JobSource {
    private final Bundles bundles;
    private final Jobs jobs;
    private final Results results;

    StoredJobs(Tree tree) {
        bundles = new Bundles(tree);
        jobs = new Jobs(tree);
        results = new Results(tree);
    }

    @Override
    public JobSpec spec(JobHeader job) {
        return bundles.spec(job.bundle().token());
    }

    @Override
    public InputStream files(JobHeader job) throws IOException {
        return bundles.files(job.bundle().token());
    }

    @Override
    public Items items(JobHeader job, String phase, SpillBuffer buffer) throws IOException {
        return bundles.items(job.bundle().token(), phase, buffer);
    }

    @Override
    public Items items(RunId run, SpillBuffer buffer, Runnable onMisread) throws IOException {
        Optional<PhaseRun> phase = jobs.storedRun(run);
        if (phase.isEmpty()) {
            return Items.NONE;
        }
        Results.OutputItems found = results.items(phase.get(), buffer);
        if (found.misread()) {
            onMisread.run();
        }
        return found.items();
    }

    @Override
    public Optional<PhaseContext> context(RunId run) {
        return jobs.storedRun(run).map(PhaseRun::context);
    }

    @Override
    public void writeOutput(RunId run, OutputStream out) throws IOException {
        Optional<PhaseRun> phase = jobs.storedRun(run);
        if (phase.isPresent()) {
            results.writeOutput(phase.get(), out);
        }
    }

    @Override
    public Stream<Outcome> failures(RunId run) {
        return jobs.storedRun(run)
                .filter(phase -> phase.counts().failed() > 0)
                .map(phase -> results.latest(run, 0)
                        .filter(result -> phase.stateOf(result) == StoredTaskState.FAILED)
                        .map(TaskResult::outcome))
                .orElseGet(Stream::empty);
    }
}
