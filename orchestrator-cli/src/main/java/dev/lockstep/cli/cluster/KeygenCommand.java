package dev.lockstep.cli.cluster;

import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.value.Text;
import java.nio.file.Path;
import picocli.CommandLine.Command;

/** {@code lockstep keygen}. */
@Command(
        name = "keygen",
        description = {
            "Make a key for a new cluster.",
            "Copy it to every host, for one user to read: it grants a shell on every worker. An existing key is never"
                    + " replaced."
        })
public final class KeygenCommand extends Subcommand {
    record GeneratedKey(String keyFile, String fingerprint) {}

    @Override
    protected int execute() {
        Path file = options().keyFile();
        GeneratedKey key =
                new GeneratedKey(file.toString(), ClusterKey.generate(file).fingerprint());
        report(key, () -> terminal().println(Text.printable(key.keyFile())));
        terminal().note("Copy this key to the same place on every host of the cluster, and keep it secret.");
        return ExitCode.SUCCESS;
    }
}
