package dev.lockstep.simulation;

import static dev.lockstep.simulation.BrokenPromise.require;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.Archive;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.RequestRefusal;
import dev.lockstep.job.state.TaskArtifacts;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Results;
import dev.lockstep.store.StoredArchive;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.IndexSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A user who finds that artifacts are lost, and has the successes of their tasks taken back. */
final class Revoker {
    static final String REASON = "its artifacts were lost";

    private final World world;
    private final Users users;
    private final Tree tree;
    private final Archive archive;

    Revoker(World world, Users users) {
        this.world = world;
        this.users = users;
        this.tree = world.store.open();
        this.archive = new StoredArchive(tree);
    }

    /** Sends any part of what a client would, whatever the job's state: a client can die, or act on an old reading. */
    void revokeCarelessly(long job) {
        if (world.checker.isSound(job)) {
            requests(job).stream().filter(request -> world.chance(0.7)).forEach(users::send);
        }
    }

    /** Revokes as a client does before a retry. Nothing else may change the job meanwhile. */
    void revoke(long number) {
        List<Request.Revoke> requests = world.checker.isSound(number) ? requests(number) : List.of();
        if (requests.isEmpty()) {
            return;
        }
        Request.Retry retry = new Request.Retry(number, null, false);
        Optional<String> foreseen = RequestRefusal.afterRevoking(requests, retry, record(number), archive);
        requests.forEach(users::send);
        require(
                world.runUntil(() -> world.store.children(Layout.INBOX).isEmpty(), world.now() + 600_000),
                7,
                () -> "a revocation gets no answer");
        Optional<String> refusal = RequestRefusal.of(retry, record(number), archive);
        require(refusal.equals(foreseen), 7, () -> "a retry meets " + refusal + ", but foreseen was " + foreseen);
        requests.forEach(this::checkCarriedOut);
    }

    private void checkCarriedOut(Request.Revoke request) {
        PhaseRun run = archive.storedRuns(request.job()).stream()
                .filter(stored -> stored.runId().equals(request.run()))
                .findFirst()
                .orElseThrow();
        JobSpec spec = archive.spec(record(request.job()).header().bundle());
        boolean inLoop = spec.loopAt(spec.positionOf(run.phase())).isPresent();
        require(
                inLoop || successes(run).noneMatch(task -> request.tasks().contains(task.index())),
                7,
                () -> request + " was not carried out");
    }

    /** Loses a third of the artifacts, in every stored round. Followers come before the tasks that they follow. */
    private List<Request.Revoke> requests(long job) {
        Map<RunId, IndexSet> revoked = new HashMap<>();
        List<Request.Revoke> requests = new ArrayList<>();
        for (PhaseRun run : archive.storedRuns(job)) {
            IndexSet partners = revoked.getOrDefault(run.context().followed(), IndexSet.EMPTY);
            IndexSet tasks = IndexSet.of(successes(run)
                    .filter(task -> partners.contains(task.index()) || (task.files() != null && world.chance(0.3)))
                    .map(TaskArtifacts::index)
                    .toList());
            revoked.put(run.runId(), tasks);
            if (!tasks.isEmpty()) {
                requests.add(0, new Request.Revoke(job, run.runId().firstOpening(), tasks, REASON));
            }
        }
        return requests;
    }

    private Stream<TaskArtifacts> successes(PhaseRun run) {
        return new Results(tree).artifacts(run, 0);
    }

    private JobRecord record(long job) {
        return new Jobs(tree).read(job).orElseThrow();
    }
}
