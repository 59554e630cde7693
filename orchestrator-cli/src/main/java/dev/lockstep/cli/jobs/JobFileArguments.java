package dev.lockstep.cli.jobs;

import dev.lockstep.cli.Assignments;
import dev.lockstep.cli.Terminal;
import dev.lockstep.job.Bytes;
import dev.lockstep.job.Submission;
import dev.lockstep.spec.JobFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import picocli.CommandLine.Option;

/** The values of a job file's parameters, and how a command reads the file with them. */
public final class JobFileArguments {
    @Option(
            names = {"-p", "--param"},
            paramLabel = "K=V",
            description = "Sets one of the job's params. May be repeated.")
    private List<String> assignments = new ArrayList<>();

    /** Reads and checks a job file, or standard input for {@code -}. */
    public Submission read(Terminal terminal, String file) {
        return read(terminal, file, JobFile.EarlierRun.NONE);
    }

    /** The same for a retry, which keeps the parameters that the job was given. */
    public Submission read(Terminal terminal, String file, JobFile.EarlierRun earlier) {
        Submission submission = file.equals("-")
                ? JobFile.read(System.in, "stdin", Path.of("").toAbsolutePath(), params(), earlier)
                : JobFile.read(Path.of(file), params(), earlier);
        submission
                .items()
                .forEach((phase, items) -> firstEndingInSpace(items)
                        .ifPresent(index -> terminal.note("lockstep: the item of " + phase + "[" + index
                                + "] ends in a space; items are used as they are written")));
        return submission;
    }

    /** Such a space is rarely meant and cannot be seen, but a file's name may have one. */
    private static OptionalInt firstEndingInSpace(Bytes items) {
        byte[] text = items.array();
        for (int at = 0, index = 0; at < text.length; at++) {
            if (at > 0 && text[at] == 0 && (text[at - 1] == ' ' || text[at - 1] == '\t')) {
                return OptionalInt.of(index);
            }
            index += text[at] == 0 ? 1 : 0;
        }
        return OptionalInt.empty();
    }

    Map<String, String> params() {
        return Assignments.parse("-p", assignments);
    }
}
