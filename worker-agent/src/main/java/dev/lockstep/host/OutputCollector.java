package dev.lockstep.host;

import com.google.common.io.ByteStreams;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Output;
import dev.lockstep.store.ClusterFormat;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Limits;
import dev.lockstep.value.SpillBuffer;
import dev.lockstep.value.Text;
import dev.lockstep.worker.Host;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.Secrets;
import dev.lockstep.workspace.TaskFailureException;
import dev.lockstep.workspace.TaskFiles;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;

/** Reads the output file of a successful attempt, masks secrets in it, and adds it to the outcome. */
final class OutputCollector {

    private static final String MASKED = "a secret in its output was replaced by ***";

    private final Scratch scratch;
    private final Host.Events events;
    private final Tree tree;
    private volatile boolean upgraded;

    OutputCollector(Scratch scratch, Host.Events events, Tree tree) {
        this.scratch = scratch;
        this.events = events;
        this.tree = tree;
    }

    /**
     * Adds the output to the outcome. It copies the file first, since that may be a link to a file that keeps changing.
     * If there is no space for the copy, the attempt is lost.
     */
    Outcome collect(Outcome success, AttemptId id, TaskFiles files, Secrets secrets)
            throws IOException, TaskFailureException {
        File file = files.output().toFile();
        long size = file.length();
        if (size == 0) {
            return success;
        }
        requireWithinLimit(size);
        SpillBuffer content = new SpillBuffer(() -> scratch.newPath("output"));
        boolean handedOver = false;
        try (InputStream written = open(file)) {
            boolean masked = secrets.copyMasked(ByteStreams.limit(written, size), content);
            requireWithinLimit(content.size());
            if (content.size() == 0) {
                return success;
            }
            Output output = Output.of(content, masked, this::isUpgraded);
            if (output.pages() > 0) {
                events.onLargeOutput(id, content);
                handedOver = true;
            }
            return masked ? success.withOutput(output).withWarning(MASKED) : success.withOutput(output);
        } catch (IOException e) {
            String reason =
                    "its worker could not copy its output of " + Text.size(size) + " (" + FileErrors.reason(e) + ")";
            return success.failedBy(Outcome.Kind.LOST, new Outcome.Failure(null, reason, null));
        } finally {
            if (!handedOver) {
                content.discard();
            }
        }
    }

    private static InputStream open(File file) throws TaskFailureException {
        try {
            return new FileInputStream(file);
        } catch (FileNotFoundException e) {
            throw new TaskFailureException("LOCKSTEP_OUTPUT is no longer a readable file");
        }
    }

    private static void requireWithinLimit(long size) throws TaskFailureException {
        if (size > Limits.PHASE_DATA_BYTES) {
            throw new TaskFailureException("its output of " + Text.size(size) + " is over the limit of "
                    + Text.size(Limits.PHASE_DATA_BYTES) + "; bulk data belongs in $LOCKSTEP_ARTIFACTS");
        }
    }

    /**
     * Whether the cluster has format 2 or later. If ZooKeeper does not answer it assumes not, which is safe: every
     * agent can read an output by the rules of format 1, and newer agents warn when they do.
     */
    private boolean isUpgraded() {
        try {
            upgraded = upgraded || new ClusterFormat(tree).read() >= 2;
        } catch (UnreachableException | FencedException e) {
            return false;
        }
        return upgraded;
    }
}
