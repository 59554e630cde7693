package dev.lockstep.server;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.AbstractScheduledService;
import com.google.common.util.concurrent.Service;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.connection.Credentials;
import dev.lockstep.connection.LibraryLogs;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.security.sasl.SaslException;
import org.apache.zookeeper.metrics.impl.NullMetricsProvider;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZKDatabase;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.admin.AdminServer.AdminServerException;
import org.apache.zookeeper.server.quorum.QuorumPeer;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig.ConfigException;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.apache.zookeeper.util.ServiceUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One server of an ensemble, whose members authenticate each other with the cluster's key. It sets system properties
 * and never restores them.
 */
public final class EnsembleMember implements Server {
    /** ZooKeeper's file with the server's id. */
    static final String ID_FILE = "myid";

    private static final Logger LOG = LoggerFactory.getLogger(EnsembleMember.class);

    /** A leader that has gone silent is replaced after this long, which is well within the agents' lease. */
    private static final int SYNC_LIMIT_MILLIS = 4000;

    private static final int INIT_LIMIT_MILLIS = 60_000;
    private static final Duration SERVING_CHECK_INTERVAL = Duration.ofMillis(50);
    private static final int SNAPSHOTS_KEPT = 3;
    private static final Duration PURGE_INTERVAL = Duration.ofMinutes(1);

    private final FolderLock lock;
    private final Peer peer;
    private final Service purger = new PurgeService();
    /** A plain thread, because it only hosts ZooKeeper's blocking main method, which has its own start and shutdown. */
    private final Thread runner;

    private final CountDownLatch started = new CountDownLatch(1);
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile boolean failed;

    private EnsembleMember(FolderLock lock, ServerSettings settings, QuorumPeerConfig config) throws IOException {
        this.lock = lock;
        this.peer = new Peer(ClientPort.open(settings), settings.tls().isPresent());
        this.runner = new Thread(() -> run(config), "ensemble-member");
    }

    /** Returns once it looks for its peers. Refused if the folder or a port is in use. */
    public static EnsembleMember start(ServerSettings settings, Ensemble ensemble) {
        boolean allInterfaces = !settings.listen().isUnresolved()
                && settings.listen().getAddress().isAnyLocalAddress();
        if (!allInterfaces) {
            ensemble.requireReachableByName();
        }
        FolderLock lock = EmbeddedZooKeeper.lockFolder(settings);
        try {
            Ensemble.Peer self = ensemble.self();
            for (int port : List.of(self.peerPort(), self.electionPort())) {
                ClientPort.requireFree(
                        allInterfaces ? new InetSocketAddress(port) : new InetSocketAddress(self.host(), port));
            }
            ClientPort.requireFree(settings.listen());
            claimFolder(settings.folder(), ensemble.id());
            EnsembleMember member = new EnsembleMember(lock, settings, configure(settings, ensemble, allInterfaces));
            ServiceUtils.setSystemExitProcedure(code -> member.stop("ZooKeeper gave up, with its code " + code));
            member.purger.startAsync();
            member.runner.start();
            Uninterruptibles.awaitUninterruptibly(member.started);
            return member;
        } catch (IOException | ConfigException e) {
            lock.close();
            throw FileErrors.refusal("cannot start ZooKeeper in " + settings.folder(), e);
        } catch (RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /** A server that voted under one id must never vote under another. */
    private static void claimFolder(Path folder, int id) throws IOException {
        Path file = folder.resolve(ID_FILE);
        if (Files.notExists(file)) {
            Files.writeString(file, id + "\n");
        }
        String owner = Files.readString(file).strip();
        if (!owner.equals(String.valueOf(id))) {
            throw new RefusedException(folder + " belongs to server " + Text.printable(owner)
                    + " of an ensemble, not to server " + id + "; correct --id, or give this one its own --data-dir");
        }
    }

    private static QuorumPeerConfig configure(ServerSettings settings, Ensemble ensemble, boolean allInterfaces)
            throws IOException, ConfigException {
        LibraryLogs.silence();
        System.setProperty(ClientPort.REQUIRE_SASL, "true");
        System.setProperty("zookeeper.admin.enableServer", "false");
        System.setProperty("znode.container.checkIntervalMs", String.valueOf(ServerSettings.CONTAINER_CHECK_MILLIS));
        // A server that was down looks for the others less and less often, by default only once a minute.
        System.setProperty("zookeeper.fastleader.maxNotificationInterval", "1000");
        // Closing a TLS socket to a frozen server would hold the election up for twice as long again.
        System.setProperty("zookeeper.learner.closeSocketAsync", "true");
        System.setProperty("zookeeper.leader.closeSocketAsync", "true");

        Properties properties = new Properties();
        properties.put("dataDir", settings.folder());
        properties.put("tickTime", ServerSettings.TICK_MILLIS);
        properties.put("initLimit", INIT_LIMIT_MILLIS / ServerSettings.TICK_MILLIS);
        properties.put("syncLimit", SYNC_LIMIT_MILLIS / ServerSettings.TICK_MILLIS);
        properties.put("connectToLearnerMasterLimit", SYNC_LIMIT_MILLIS / ServerSettings.TICK_MILLIS);
        properties.put("minSessionTimeout", ServerSettings.MIN_SESSION_MILLIS);
        properties.put("maxSessionTimeout", ServerSettings.MAX_SESSION_MILLIS);
        properties.put("metricsProvider.className", NullMetricsProvider.class.getName());
        properties.put("quorumListenOnAllIPs", allInterfaces);
        properties.put("sslQuorum", settings.tls().isPresent());
        properties.put("quorum.auth.enableSasl", true);
        for (String side : List.of("learner", "server")) {
            properties.put("quorum.auth." + side + "RequireSasl", true);
            properties.put("quorum.auth." + side + ".saslLoginContext", Credentials.peerLogin(settings.key()));
        }
        for (int at = 0; at < ensemble.peers().size(); at++) {
            properties.put("server." + (at + 1), ensemble.peers().get(at));
        }
        QuorumPeerConfig config = new QuorumPeerConfig();
        config.parseProperties(properties);
        return config;
    }

    private void run(QuorumPeerConfig config) {
        QuorumPeerMain main = new QuorumPeerMain() {
            @Override
            protected QuorumPeer getQuorumPeer() {
                return peer;
            }
        };
        try {
            main.runFromConfig(config);
            stop("ZooKeeper stopped by itself");
        } catch (IOException | AdminServerException | RuntimeException e) {
            stop("ZooKeeper cannot run in " + lock.folder() + ": "
                    + Throwables.getRootCause(e).getMessage());
        } finally {
            started.countDown();
        }
    }

    private void stop(String reason) {
        if (!closed.get() && !failed) {
            failed = true;
            LOG.error(reason);
        }
        purger.stopAsync();
        stopped.countDown();
    }

    @Override
    public int port() {
        return peer.clients.getLocalPort();
    }

    @Override
    public boolean awaitServing() throws InterruptedException {
        do {
            ZooKeeperServer server = peer.getActiveServer();
            if (server != null && server.isRunning()) {
                return true;
            }
        } while (!stopped.await(SERVING_CHECK_INTERVAL.toMillis(), TimeUnit.MILLISECONDS));
        return false;
    }

    @Override
    public boolean awaitStop() throws InterruptedException {
        stopped.await();
        return !failed;
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            try (lock) {
                peer.shutdown();
                Uninterruptibles.joinUninterruptibly(runner, Duration.ofMillis(SYNC_LIMIT_MILLIS));
            } finally {
                purger.stopAsync();
                stopped.countDown();
            }
        }
    }

    /** Deletes old snapshots and transaction logs once a minute. */
    private final class PurgeService extends AbstractScheduledService {
        @Override
        protected void runOneIteration() {
            try {
                SnapshotPurger.purge(peer.getTxnFactory(), SNAPSHOTS_KEPT);
            } catch (IOException e) {
                LOG.warn("cannot delete old files in {}: {}", lock.folder(), FileErrors.describe(e));
            }
        }

        @Override
        protected Scheduler scheduler() {
            return Scheduler.newFixedDelaySchedule(PURGE_INTERVAL, PURGE_INTERVAL);
        }
    }

    /** Uses our client port in place of one from the configuration, and logs when its role changes. */
    private final class Peer extends QuorumPeer {
        private final ServerCnxnFactory clients;
        private final boolean secure;

        Peer(ServerCnxnFactory clients, boolean secure) throws SaslException {
            this.clients = clients;
            this.secure = secure;
        }

        /** Replaces the empty database that ZooKeeper's main class passes with a {@link BoundedDatabase}. */
        @Override
        public void setZKDatabase(ZKDatabase ignored) {
            super.setZKDatabase(BoundedDatabase.inEnsemble(getTxnFactory()));
        }

        @Override
        public synchronized void start() {
            if (secure) {
                setSecureCnxnFactory(clients);
            } else {
                setCnxnFactory(clients);
            }
            super.start();
            started.countDown();
        }

        @Override
        public synchronized void setPeerState(ServerState next) {
            if (next != getPeerState() && !closed.get()) {
                LOG.info(
                        switch (next) {
                            case LOOKING -> "without a leader; waiting for a majority of the servers";
                            case LEADING -> "leading the ensemble";
                            case FOLLOWING, OBSERVING -> "following the ensemble's leader";
                        });
            }
            super.setPeerState(next);
        }
    }
}
