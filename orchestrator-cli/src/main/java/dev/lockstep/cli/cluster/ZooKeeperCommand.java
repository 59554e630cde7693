package dev.lockstep.cli.cluster;

import com.google.common.net.HostAndPort;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Logging;
import dev.lockstep.cli.common.Signals;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.server.EmbeddedZooKeeper;
import dev.lockstep.server.Ensemble;
import dev.lockstep.server.EnsembleMember;
import dev.lockstep.server.Server;
import dev.lockstep.server.ServerSettings;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lockstep zookeeper}. */
@Command(
        name = "zookeeper",
        description = {
            "Run a ZooKeeper server, alone or in an ensemble.",
            "It admits only those who have the cluster's key. A lone server makes the key if there is none."
        })
public final class ZooKeeperCommand extends Subcommand {
    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "Where clients connect; port 0 picks a free one (127.0.0.1:2181, or in an ensemble this"
                    + " server's host in --peers).")
    private @Nullable String listen;

    @Option(names = "--id", paramLabel = "N", description = "This server's position in --peers, from 1.")
    private @Nullable Integer id;

    @Option(
            names = "--peers",
            paramLabel = "HOST,...",
            description = "All servers of the ensemble, in the same order on each, as HOST or"
                    + " HOST:PEER_PORT:ELECTION_PORT (2888 and 3888).")
    private @Nullable String peers;

    @Override
    protected int execute() throws InterruptedException {
        Optional<Ensemble> ensemble = ensemble();
        HostAndPort address = address(ensemble);
        Logging.toStandardError();
        try (Server server = ensemble.isPresent() ? join(ensemble.get(), address) : startStandalone(address)) {
            Signals.onStop(server::close);
            Logging.zooKeeperTo(folder().resolve("zookeeper.log"));
            if (server.awaitServing()) {
                terminal().println("ZooKeeper is ready on " + HostAndPort.fromParts(address.getHost(), server.port()));
                terminal().flush();
            }
            return server.awaitStop() ? ExitCode.SUCCESS : ExitCode.FAILED;
        }
    }

    private Optional<Ensemble> ensemble() {
        if (id == null && peers == null) {
            return Optional.empty();
        }
        if (id == null || peers == null) {
            throw new RefusedException("--id and --peers go together");
        }
        return Optional.of(Ensemble.parse(id, peers));
    }

    private HostAndPort address(Optional<Ensemble> ensemble) {
        String text =
                listen != null ? listen : ensemble.map(all -> all.self().host()).orElse("127.0.0.1");
        try {
            if (!text.matches("\\d*|:\\d*")) {
                return HostAndPort.fromString(text).withDefaultPort(ClusterAddress.DEFAULT_PORT);
            }
            throw notAnAddress(text);
        } catch (IllegalArgumentException e) {
            throw notAnAddress(text);
        }
    }

    private static RefusedException notAnAddress(String text) {
        return new RefusedException(
                "--listen takes HOST:PORT, such as 0.0.0.0:2181, not '" + Text.printable(text) + "'");
    }

    private Server startStandalone(HostAndPort address) {
        Path keyFile = options().keyFile();
        boolean isNewKey = Files.notExists(keyFile);
        ClusterKey key = ClusterKey.readOrGenerate(keyFile);
        if (isNewKey) {
            terminal()
                    .note("Made the cluster's key, " + Text.printable(keyFile.toString())
                            + "; copy it to the other hosts.");
        }
        return EmbeddedZooKeeper.start(settings(address, key));
    }

    private Server join(Ensemble ensemble, HostAndPort address) {
        ClusterKey key = ClusterKey.read(options().keyFile());
        Server server = EnsembleMember.start(settings(address, key), ensemble);
        terminal()
                .note("Server " + ensemble.id() + " of " + ensemble.peers().size() + " is waiting for a majority with "
                        + key + ".");
        return server;
    }

    private Path folder() {
        return options().dataDir().resolve("zookeeper");
    }

    private ServerSettings settings(HostAndPort address, ClusterKey key) {
        return new ServerSettings(
                folder(),
                new InetSocketAddress(address.getHost(), address.getPort()),
                key,
                options().tls());
    }
}
