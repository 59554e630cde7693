package dev.lockstep.cli.jobs;

import dev.lockstep.cli.Assignments;
import dev.lockstep.cli.Terminal;
import dev.lockstep.client.internal.Operations;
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
        return file.equals("-")
                ? JobFile.read(System.in, "stdin", Path.of("").toAbsolutePath(), params())
                : JobFile.read(Path.of(file), params());
    }

    /** The same for a retry, where it is easy to forget a {@code -p} that the job was first given. */
    Submission readCorrected(String file, Operations operations, String job, Terminal terminal) {
        Submission corrected = read(file);
        noteChanges(corrected, operations, job, terminal);
        return corrected;
    }

    /** Names the variables that a corrected file gives another value than the job had. */
    public static void noteChanges(Submission corrected, Operations operations, String job, Terminal terminal) {
        List<String> changed = operations.changedVariables(job, corrected);
        if (!changed.isEmpty()) {
            terminal.note("lockstep: the job goes on with other values than before for " + String.join(", ", changed));
        }
    }

    Map<String, String> params() {
        return Assignments.parse("-p", assignments);
    }
}
