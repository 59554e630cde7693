package dev.lockstep.cli.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.lockstep.cli.common.Hints;
import dev.lockstep.cli.display.StatusReport;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.client.internal.TaskQuery;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;

/** A job on an {@link InProcessCluster}. File names are relative to the folder of its job file. */
public final class TestJob {
    private final InProcessCluster cluster;
    private final String folder;
    private final String id;

    TestJob(InProcessCluster cluster, String folder, String id) {
        this.cluster = cluster;
        this.folder = folder;
        this.id = id;
    }

    public String id() {
        return id;
    }

    public JobStatus status() {
        return cluster.reads.status(id);
    }

    public PhaseStatus phase(String name) {
        return status().phases().stream()
                .filter(phase -> phase.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** Waits for its end, and asserts its state. */
    public TestJob endsAs(JobState expected) {
        try {
            JobStatus end = cluster.reads.awaitEnd(id, Sandbox.TIMEOUT);
            assertThat(end.state()).as("%s", this).isEqualTo(expected);
            return this;
        } catch (InterruptedException e) {
            throw new AssertionError("interrupted while waiting for " + id, e);
        }
    }

    public TestJob succeeds() {
        return endsAs(JobState.SUCCEEDED);
    }

    public TestJob fails() {
        return endsAs(JobState.FAILED);
    }

    /** Waits until its status meets the condition. Fails at once if it ends without that. */
    public TestJob await(Predicate<JobStatus> condition) {
        JobStatus status = Sandbox.eventually("a status of " + id)
                .until(this::status, now -> now.state().isFinished() || condition.test(now));
        assertThat(status).as("%s", this).matches(condition);
        return this;
    }

    /** Waits until the job's wait reason contains this text. */
    public TestJob awaitWaiting(String words) {
        return await(
                status -> status.waitingFor() != null && status.waitingFor().contains(words));
    }

    public List<String> output(String phase) {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        try {
            cluster.reads.output(id, phase, null, output);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return output.toString(UTF_8).lines().toList();
    }

    /** Each task as its latest attempt shows it. */
    public List<TaskStatus> tasks(String phase) {
        return cluster.reads.tasks(id, new TaskQuery(phase, null, null, 0)).toList();
    }

    public List<TaskStatus> attempts(String phase) {
        return cluster.reads.attempts(id, new TaskQuery(phase, null, null, 0)).toList();
    }

    /** Runs a command whose first argument is the job. */
    public Result command(String command, String... arguments) {
        return cluster.command(Lists.asList(command, id, arguments).toArray(String[]::new));
    }

    public Path write(String file, String content) {
        return cluster.write(folder + "/" + file, content);
    }

    public TestJob touch(String file) {
        write(file, "");
        return this;
    }

    /** The lines of a file; none if it does not exist yet. */
    public List<String> lines(String file) {
        return cluster.read(folder + "/" + file).lines().toList();
    }

    /** Waits until a file has at least this many lines. Fails at once if the job ends without them. */
    public TestJob awaitLines(String file, int count) {
        return await(status -> lines(file).size() >= count);
    }

    /** What {@code lockstep status} would print. */
    @Override
    public String toString() {
        return StatusReport.of(status(), Instant.now(), Hints.PLAIN);
    }
}
