package dev.lockstep.holders;

import static java.util.Objects.requireNonNull;

import dev.lockstep.blobs.Owner;
import dev.lockstep.blobs.SetId;
import dev.lockstep.files.StoredFiles;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.TaskArtifacts;
import dev.lockstep.store.Bundles;
import dev.lockstep.store.ClusterIdentity;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.RefusedException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names the owners and sets of one cluster's blobs, and tells from an owner's name which znode it lasts as long as. */
public final class Owners {
    private static final Pattern RUN = Pattern.compile("job-(\\d{1,18})-(\\d{1,18})-(\\d{1,9})");
    private static final String SUBMISSION = "files-";

    private final String prefix;

    /** The run of a phase whose artifacts an owner has. */
    public record Run(RunId id, long submittedAt) {}

    Owners(String clusterId) {
        this.prefix = clusterId + ".";
    }

    public static Owners of(Tree tree) {
        return new Owners(ClusterIdentity.read(tree)
                .orElseThrow(() -> new RefusedException("the cluster's state has been deleted"))
                .id());
    }

    public Owner ofRun(JobHeader job, RunId run) {
        return new Owner(prefix + "job-" + job.folder() + "-" + run.firstOpening());
    }

    public SetId ofAttempt(JobHeader job, RunId run, int index, int attempt) {
        return new SetId(ofRun(job, run), index + "." + attempt);
    }

    /** The artifacts of a task that left some. */
    public StoredFiles artifacts(JobHeader job, RunId run, String phase, TaskArtifacts task) {
        return new StoredFiles(
                ofAttempt(job, run, task.index(), task.attempt()),
                requireNonNull(task.files()),
                "the artifacts of task " + task.index() + " of phase " + phase);
    }

    /** {@code upload} is a key of {@link Submission#uploads}. */
    public SetId ofUpload(String bundle, String upload) {
        return new SetId(new Owner(prefix + SUBMISSION + bundle), upload);
    }

    /** Nothing for another cluster's owner, or a submission. */
    public Optional<Run> runOf(Owner owner) {
        return own(owner)
                .map(RUN::matcher)
                .filter(Matcher::matches)
                .map(run -> new Run(
                        new RunId(Long.parseLong(run.group(1)), Integer.parseInt(run.group(3))),
                        Long.parseLong(run.group(2))));
    }

    /** The token of a submission's bundle; nothing for another cluster's owner, or a run. */
    public Optional<String> bundleOf(Owner owner) {
        return own(owner).filter(name -> name.startsWith(SUBMISSION)).map(name -> name.substring(SUBMISSION.length()));
    }

    /** The node with which an owner's blobs go; nothing for another cluster's. */
    public Optional<String> nodeOf(Owner owner) {
        return runOf(owner)
                .map(run -> Jobs.path(run.id()))
                .or(() -> bundleOf(owner).map(Bundles::path));
    }

    private Optional<String> own(Owner owner) {
        return Optional.of(owner.key())
                .filter(key -> key.startsWith(prefix))
                .map(key -> key.substring(prefix.length()));
    }

    /** The index of the task whose artifacts a set has. */
    public static int taskOf(SetId attempt) {
        return Integer.parseInt(attempt.name().substring(0, attempt.name().indexOf('.')));
    }
}
