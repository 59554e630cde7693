package dev.lockstep.client;

import dev.lockstep.client.LockstepException.Kind;
import dev.lockstep.client.spi.ClientBackend;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.Session;
import dev.lockstep.connection.Tls;
import dev.lockstep.coordination.Deadline;
import dev.lockstep.spec.JobFile;
import dev.lockstep.value.ExpectedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Submits and follows jobs on a Lockstep cluster.
 *
 * <pre>{@code
 * try (LockstepClient client = LockstepClient.connect("zk1:2181", keyFile)) {
 *     String id = client.submit(Path.of("wordcount.yaml"), Map.of("DIR", "/srv/docs"));
 *     if (client.waitFor(id).state() == JobState.SUCCEEDED) {
 *         client.output(id, System.out);
 *     }
 * }
 * }</pre>
 *
 * <p>A job is named by its id, such as {@code wordcount-7}, or by its name, which means its latest run. Every method
 * may throw {@link LockstepException}. A client is safe for use by many threads and reconnects by itself, so one is
 * enough for the life of a program.
 */
public final class LockstepClient implements AutoCloseable {
    private final Session session;
    private final ClientBackend<JobStatus> backend;

    @SuppressWarnings("unchecked") // The only backend's status is JobStatus.
    private LockstepClient(ClusterAddress address) {
        ClientBackend.Provider provider = ClientBackend.Provider.load();
        this.session = Session.renewing(address);
        this.backend = (ClientBackend<JobStatus>) provider.create(session.tree(), address);
    }

    /**
     * Connects to a cluster, or fails within 10 seconds.
     *
     * @param zooKeeper as for {@code --zk}: {@code HOST:PORT[,HOST:PORT...][/chroot]}
     * @param keyFile the cluster's key, which only its owner may be able to read
     */
    public static LockstepClient connect(String zooKeeper, Path keyFile) {
        return call(() -> new LockstepClient(ClusterAddress.of(zooKeeper, ClusterKey.read(keyFile))));
    }

    /**
     * Connects over TLS. All three files are PEM.
     *
     * @param authority the certificates that the servers' own must be signed by
     * @param certificate with {@code privateKey}, this client's identity; both null unless the servers ask for one
     */
    public static LockstepClient connect(
            String zooKeeper, Path keyFile, Path authority, @Nullable Path certificate, @Nullable Path privateKey) {
        return call(() -> new LockstepClient(ClusterAddress.of(zooKeeper, ClusterKey.read(keyFile))
                .withTls(Tls.of(authority, certificate, privateKey))));
    }

    /** Checks and stores a job, with values for its {@code params}, and returns its id. It is then never lost. */
    public String submit(Path jobFile, Map<String, String> params) {
        return call(() -> backend.submit(JobFile.read(jobFile, params), null));
    }

    /** Submits under an id of the caller's choice. The same id twice is one job, so the call is safe to repeat. */
    public String submit(Path jobFile, Map<String, String> params, String id) {
        return call(() -> backend.submit(JobFile.read(jobFile, params), id));
    }

    /** Reads a job's current status. */
    public JobStatus status(String job) {
        return call(() -> backend.status(job));
    }

    /**
     * Gives the listener a job's status, on the calling thread: now, and as it changes, until the job has ended.
     * Changes in quick succession come as one. It carries on through outages of ZooKeeper.
     *
     * @return the last status, which the listener has also seen
     */
    public JobStatus watch(String job, Consumer<JobStatus> listener) throws InterruptedException {
        return call(() -> backend.watch(job, listener));
    }

    /** Waits until a job has ended, through any outage of ZooKeeper, and returns its status. */
    public JobStatus waitFor(String job) throws InterruptedException {
        return call(() -> backend.awaitEnd(job, Deadline.FOREVER));
    }

    /**
     * Waits at most this long until a job has ended, and returns its status.
     *
     * @throws TimeoutException if it has not ended by then; the job keeps running
     */
    public JobStatus waitFor(String job, Duration timeout) throws InterruptedException, TimeoutException {
        JobStatus status = call(() -> backend.awaitEnd(job, timeout));
        if (!status.state().isFinished()) {
            throw new TimeoutException(status.id() + " has not ended after " + Text.duration(timeout));
        }
        return status;
    }

    /**
     * Asks for a job's tasks to be stopped, and does not wait until they are. Its {@code when: always} phases still
     * run, unless it is cancelled again. A job that has ended is refused.
     */
    public void cancel(String job) {
        try {
            backend.cancel(job);
        } catch (ExpectedException e) {
            throw toPublic(e);
        }
    }

    /** Writes the output of a job's last phase that has no {@code when}. The stream is left open. */
    public void output(String job, OutputStream out) throws IOException {
        writeOutput(job, null, out);
    }

    /** Writes what a phase's successful tasks have written so far, in index order. The stream is left open. */
    public void output(String job, String phase, OutputStream out) throws IOException {
        writeOutput(job, phase, out);
    }

    private void writeOutput(String job, @Nullable String phase, OutputStream out) throws IOException {
        try {
            backend.output(job, phase, out);
        } catch (ExpectedException e) {
            throw toPublic(e);
        }
    }

    /**
     * Copies the artifacts of a phase's successful tasks into a folder, which is made if it is missing. It is refused, with
     * nothing written, if two tasks, or a task and the folder, have different files of one name.
     */
    public void fetch(String job, String phase, Path folder) throws IOException {
        fetch(job, phase, folder, false);
    }

    /** Like {@link #fetch}, with a folder for each task, named by its index. */
    public void fetchByTask(String job, String phase, Path folder) throws IOException {
        fetch(job, phase, folder, true);
    }

    private void fetch(String job, String phase, Path folder, boolean byTask) throws IOException {
        try {
            backend.fetch(job, phase, folder, byTask);
        } catch (ExpectedException e) {
            throw toPublic(e);
        }
    }

    /** Disconnects. Jobs keep running. */
    @Override
    public void close() {
        session.close();
    }

    private interface Call<T, E extends Exception> {
        T run() throws E;
    }

    private static <T, E extends Exception> T call(Call<T, E> call) throws E {
        try {
            return call.run();
        } catch (ExpectedException e) {
            throw toPublic(e);
        }
    }

    private static RuntimeException toPublic(ExpectedException e) {
        return switch (e.kind()) {
            case REFUSED, DATA_DELETED -> new LockstepException(Kind.REFUSED, e);
            case NO_SUCH_JOB -> new LockstepException(Kind.NO_SUCH_JOB, e);
            case UNREACHABLE, FILES_UNAVAILABLE, FENCED -> new LockstepException(Kind.UNREACHABLE, e);
            case ACCESS_DENIED -> new LockstepException(Kind.ACCESS_DENIED, e);
            case IO, INTERNAL -> e;
        };
    }
}
