package dev.lockstep.cli.cluster;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.store.ClusterFormat;
import dev.lockstep.value.Text;
import java.util.List;
import picocli.CommandLine.Command;

/** {@code lockstep upgrade}. */
@Command(
        name = "upgrade",
        description = {
            "Raise the cluster's stored format, which turns on this version's features.",
            "It is refused while an older agent is registered. Afterwards older programs refuse the cluster, and there is no way back."
        })
public final class UpgradeCommand extends Subcommand {
    /** What the command prints as JSON. */
    record Upgrade(int previousFormat, int format, boolean upgraded) {}

    @Override
    protected int execute() {
        try (Connection connection = Connection.toInspect(options())) {
            int before = connection.upgrade();
            int after = Math.max(before, Feature.NEWEST_FORMAT);
            report(
                    new Upgrade(before, after, before < after),
                    () -> terminal()
                            .println(
                                    before < after
                                            ? "upgraded from format " + before + " to format " + after
                                            : "already in format " + after));
            if (before < after) {
                warnOfOlderAgents(new ClusterFormat(connection.tree()).olderAgents());
            }
            return ExitCode.SUCCESS;
        }
    }

    /** An older agent can register between the check and the write, which no ZooKeeper transaction can prevent. */
    private void warnOfOlderAgents(List<String> agents) {
        if (!agents.isEmpty()) {
            terminal()
                    .note("lockstep: older agents arrived during the upgrade, and get no work until they are restarted"
                            + " with this version: " + Text.printable(String.join(", ", agents)));
        }
    }
}
