package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.cli.display.TransferBar;
import dev.lockstep.client.artifacts.Fetch;
import dev.lockstep.client.artifacts.PhaseArtifacts;
import dev.lockstep.files.FilesUnavailableException;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep fetch}. */
@Command(
        name = "fetch",
        description = {
            "Copy a phase's artifacts here.",
            "That is what its successful tasks left in $LOCKSTEP_ARTIFACTS, merged into one folder."
        })
public final class FetchCommand extends JobCommand {
    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "PHASE",
            description = "The phase (the last with 'artifacts').")
    private @Nullable String phase;

    @Option(
            names = "--to",
            paramLabel = "DIR",
            description = "The folder, which is made if it is missing (the current one).")
    private Path folder = Path.of(".");

    @Option(names = "--by-task", description = "Put each task's files into a folder named by its index.")
    private boolean byTask;

    @Option(names = "--force", description = "Replace files that are there already and differ.")
    private boolean force;

    @Option(names = "--round", paramLabel = "N", description = "A loop's round, from 0 (the latest).")
    private @Nullable Integer round;

    @Override
    protected int execute() throws IOException {
        if (Files.exists(folder) && !Files.isDirectory(folder)) {
            throw new RefusedException("--to " + folder + " is not a folder");
        }
        try (Connection connection = Connection.toInspect(options())) {
            PhaseRun run = connection.reads().artifactRun(job, phase, round);
            Fetch.Result result = fetch(connection.files().artifactsOf(run));
            report(
                    result,
                    () -> terminal()
                            .println("fetched " + Text.count(result.files(), "file") + " (" + Text.size(result.bytes())
                                    + ") of phase " + run.phase() + " into " + Text.printable(result.folder())
                                    + (result.unchanged() == 0
                                            ? ""
                                            : "; it had " + Text.count(result.unchanged(), "other") + " already")));
            if (run.counts().succeeded() < run.total() || !run.stage().ended()) {
                terminal()
                        .note("lockstep: the artifacts may be incomplete: "
                                + StatusText.outOf(run.counts().succeeded(), run.total())
                                + " of the phase's tasks have succeeded");
            }
            return ExitCode.SUCCESS;
        }
    }

    private Fetch.Result fetch(PhaseArtifacts artifacts) {
        try (TransferBar bar = new TransferBar(terminal())) {
            return Fetch.run(artifacts, folder, byTask, force, bar);
        } catch (FilesUnavailableException e) {
            String retry = options().zk().isEmpty()
                    ? "lockstep run FILE --retry"
                    : options()
                            .hints()
                            .command("retry "
                                    + Text.shellWord(
                                            artifacts.run().context().job().id()));
            throw new FilesUnavailableException(
                    e.getMessage() + ". If they are lost for good, make them again with: " + retry, e.isTemporary());
        } catch (IOException e) {
            throw new RefusedException("cannot fetch into " + folder + ": " + FileErrors.describe(e), e);
        }
    }
}
