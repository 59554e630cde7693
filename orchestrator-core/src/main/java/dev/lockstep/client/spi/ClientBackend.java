package dev.lockstep.client.spi;

import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.store.tree.Tree;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What {@code LockstepClient} needs from the read model and the operations. They build the public records, so the
 * public package cannot import them, and finds them with a {@link ServiceLoader}. A new field of a record changes
 * nothing here; a new method of the client adds one.
 *
 * @param <S> always {@code JobStatus}, which this package cannot name without depending on the public one
 */
public interface ClientBackend<S> {
    /** Registered in {@code META-INF/services}. */
    interface Provider {
        ClientBackend<?> create(Tree tree, ClusterAddress address);

        static Provider load() {
            return ServiceLoader.load(Provider.class, Provider.class.getClassLoader())
                    .findFirst()
                    .orElseThrow(() -> new IllegalStateException(
                            "META-INF/services of orchestrator-core is missing; keep it when you repackage the jar"));
        }
    }

    String submit(Submission submission, @Nullable String id);

    void cancel(String job);

    S status(String job);

    /** Gives the listener each new status until the job has ended, and returns the last. */
    S watch(String job, Consumer<S> listener) throws InterruptedException;

    /** The status once the job has ended, or when the time is up. */
    S awaitEnd(String job, Duration timeout) throws InterruptedException;

    /** Writes a phase's output; without a phase, that of the last one that has no {@code when}. */
    void output(String job, @Nullable String phase, OutputStream out) throws IOException;

    void fetch(String job, String phase, Path folder, boolean byTask) throws IOException;
}
