package dev.lockstep.cli.jobs;

import dev.lockstep.cli.Assignments;
import dev.lockstep.job.Submission;
import dev.lockstep.spec.JobFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The values of a job file's parameters, and how a command reads the file with them. */
public final class JobFileArguments {
    @Option(
            names = {"-p", "--param"},
            paramLabel = "K=V",
            description = "Sets one of the job's params. May be repeated.")
    private List<String> assignments = new ArrayList<>();

    /** Reads and checks a job file, or standard input for {@code -}. */
    public Submission read(String file) {
        return read(file, JobFile.EarlierRun.NONE);
    }

    /** The same for a retry, which keeps the parameters that the job was given. */
    public Submission read(String file, JobFile.EarlierRun earlier) {
        return file.equals("-")
                ? JobFile.read(System.in, "stdin", Path.of("").toAbsolutePath(), params(), earlier)
                : JobFile.read(Path.of(file), params(), earlier);
    }

    Map<String, String> params() {
        return Assignments.parse("-p", assignments);
    }
}
