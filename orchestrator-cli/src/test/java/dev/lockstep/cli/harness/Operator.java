package dev.lockstep.cli.harness;

import dev.lockstep.client.JobStatus;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.client.internal.JobSummary;
import dev.lockstep.client.internal.NoSuchJobException;
import dev.lockstep.client.internal.Operations;
import dev.lockstep.client.internal.ReadModel;
import dev.lockstep.client.internal.TaskQuery;
import dev.lockstep.client.internal.WorkerView;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.Election;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.JobFile;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Does what the commands do, but within this JVM, and retries while ZooKeeper is unreachable. */
public final class Operator implements AutoCloseable {
    private final Sandbox sandbox;
    private final Session session;
    private final ReadModel reads;
    private final Operations operations;

    public Operator(Sandbox sandbox, String address) {
        this.sandbox = sandbox;
        this.session = retrying(() -> Session.renewing(ClusterAddress.of(address, ClusterKey.read(sandbox.keyFile()))));
        this.reads = new ReadModel(session.tree());
        this.operations = new Operations(session.tree());
    }

    /** Stores a job under this id, and returns the id. */
    public String submit(String id, String yaml) {
        Submission submission = JobFile.read(sandbox.write(id + ".yaml", yaml), Map.of());
        return retrying(() -> operations.submit(submission, id));
    }

    public List<String> jobs() {
        return retrying(reads::jobs).stream().map(JobSummary::id).toList();
    }

    public JobStatus status(String job) {
        return retrying(() -> reads.status(job));
    }

    public JobStatus awaitStatus(String job, Predicate<JobStatus> condition) {
        return Sandbox.eventually("a status of " + job).until(() -> status(job), condition);
    }

    public JobStatus awaitEnd(String job) {
        return awaitStatus(job, status -> status.state().isFinished());
    }

    public List<TaskStatus> tasks(String job) {
        return retrying(() -> reads.tasks(job, TaskQuery.ALL).toList());
    }

    /** Every attempt that Lockstep knows of. */
    public List<TaskStatus> attempts(String job) {
        return retrying(() -> reads.attempts(job, TaskQuery.ALL).toList());
    }

    public List<WorkerView> workers() {
        return retrying(reads::workers);
    }

    /** The name of the agent that coordinates, once one does. */
    public String coordinator() {
        return Sandbox.eventually("a coordinator")
                .until(() -> retrying(() -> Election.leader(session.tree())), Optional::isPresent)
                .orElseThrow();
    }

    public void drain(String worker) {
        operations.drain(worker);
    }

    public void undrain(String worker) {
        operations.undrain(worker);
    }

    /** Asks for a retry with a corrected file. A request that was repeated after an outage may be refused. */
    public void retry(String job, String yaml) {
        Submission corrected = JobFile.read(sandbox.write(job + ".yaml", yaml), Map.of());
        AtomicInteger requests = new AtomicInteger();
        retrying(() -> {
            boolean repeated = requests.incrementAndGet() > 1;
            try {
                return operations.retry(job, corrected, false).id();
            } catch (RefusedException e) {
                if (!repeated) {
                    throw e;
                }
                return job;
            }
        });
    }

    public void delete(String job) {
        retrying(() -> {
            try {
                return operations.delete(job).id();
            } catch (NoSuchJobException alreadyDone) {
                return job;
            }
        });
    }

    /** The paths of all of Lockstep's znodes, except the top-level folders that an empty cluster also has. */
    public List<String> znodes() {
        return below(Layout.TOP_LEVEL);
    }

    /** Waits until a folder of {@link Layout} has at least {@code fewest} znodes below it. */
    public void awaitZnodes(String folder, int fewest) {
        Sandbox.eventually(fewest + " znodes below " + folder)
                .until(() -> below(List.of(folder)).size() >= fewest);
    }

    private List<String> below(List<String> folders) {
        List<List<String>> names = retrying(() -> session.tree().children(folders));
        List<String> paths = new ArrayList<>();
        for (int at = 0; at < folders.size(); at++) {
            paths.addAll(Layout.below(folders.get(at), names.get(at)));
        }
        return paths.isEmpty()
                ? paths
                : Stream.concat(paths.stream(), below(paths).stream()).toList();
    }

    private static <T> T retrying(Callable<T> call) {
        return Sandbox.eventually("an answer from ZooKeeper")
                .ignoreException(UnreachableException.class)
                .until(call, answer -> true);
    }

    @Override
    public void close() {
        session.close();
    }
}
