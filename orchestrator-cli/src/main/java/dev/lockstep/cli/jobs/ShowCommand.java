package dev.lockstep.cli.jobs;

import com.google.common.base.Splitter;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.client.internal.JobDescription;
import dev.lockstep.value.Text;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

/** {@code lockstep show}. */
@Command(
        name = "show",
        description = "Print a job's file as it was submitted, its parameters, and who submitted and steered it.")
public final class ShowCommand extends JobCommand {
    @Override
    protected int execute() {
        try (Connection connection = Connection.toInspect(options())) {
            JobDescription shown = JobDescription.read(connection.tree(), job);
            report(shown, () -> print(shown));
            return ExitCode.SUCCESS;
        }
    }

    /** All but the file is in comments, so that the output can be submitted again. */
    private void print(JobDescription shown) {
        comment(shown.id() + " was submitted at " + StatusText.time(shown.submittedAt()) + by(shown.submittedBy())
                + (shown.scheduledAt() == null ? "" : ", for " + shown.scheduledAt()));
        shown.params().forEach((name, value) -> comment("-p " + Text.shellWord(name + "=" + value)));
        shown.actions()
                .forEach(action -> comment(StatusText.time(action.time()) + " " + action.action()
                        + (action.detail() == null ? "" : " " + action.detail()) + by(action.by())));
        if (shown.source() == null) {
            comment("Its file is not known: the version of Lockstep that stored it kept none.");
        } else {
            shown.source()
                    .lines()
                    .forEach(line -> terminal()
                            .println(Splitter.on('\t')
                                    .splitToStream(line)
                                    .map(Text::printable)
                                    .collect(Collectors.joining("\t"))));
        }
    }

    private static String by(@Nullable String who) {
        return who == null ? "" : " by " + who;
    }

    private void comment(String text) {
        terminal().println("# " + Text.printable(text));
    }
}
