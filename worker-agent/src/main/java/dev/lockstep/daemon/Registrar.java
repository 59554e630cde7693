package dev.lockstep.daemon;

import dev.lockstep.cleanup.ClusterCheck;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.Lease;
import dev.lockstep.host.Machine;
import dev.lockstep.host.MachineSettings;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.value.Text;
import dev.lockstep.worker.AgentCounters;
import dev.lockstep.worker.Clocks;
import dev.lockstep.worker.WorkerSession;
import dev.lockstep.workspace.JobFolders;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Registers the worker under each new ZooKeeper session: anew, or as it was if it has tasks that have run on. */
final class Registrar {
    private static final Logger LOG = LoggerFactory.getLogger(Registrar.class);

    private final AgentSettings settings;
    private final Machine machine;
    private final AgentEndpoint endpoint;
    private final AgentCounters counters;
    private final CurrentRegistration registration;
    private final RegistrationFiles files;

    /** The last session under which the worker may have registered. */
    private @Nullable Session earlier;

    /** The timeout that a server last granted; at first, the one that was asked for. */
    private Duration sessionTimeout;

    Registrar(
            AgentSettings settings,
            Machine machine,
            AgentEndpoint endpoint,
            AgentCounters counters,
            CurrentRegistration registration) {
        this.settings = settings;
        this.machine = machine;
        this.endpoint = endpoint;
        this.counters = counters;
        this.registration = registration;
        this.files = new RegistrationFiles(settings.machine().folder());
        this.sessionTimeout = settings.address().sessionTimeout();
    }

    /** Checks the cluster, and frees the worker's name if an earlier session of this agent still has it. */
    void onConnected(Session session) {
        MachineSettings host = settings.machine();
        ClusterCheck.run(session.tree(), new JobFolders(host.folder(), host.logLimit()), host.local());
        logTimeoutIfChanged(session.negotiatedTimeout());
        if (earlier != null
                && session.tree().read(Workers.path(settings.name())).isPresent()) {
            session.endEarlier(earlier);
        }
        earlier = session;
    }

    /**
     * Registers the worker.
     *
     * @param wake called when the worker has new work
     * @throws ConflictException if it cannot yet
     */
    WorkerSession register(Session session, Runnable wake) throws ConflictException {
        WorkerInfo info = endpoint.describe(session.localAddress());
        Lease lease = new Lease(session.negotiatedTimeout());
        WorkerSession away = registration.session().orElse(null);
        if (away != null) {
            if (away.returnWith(info, session.tree(), lease)) {
                LOG.info("registered again; tasks whose grace has not ended go on");
                return away;
            }
            LOG.warn("the tasks that ran on have been declared lost meanwhile, so any that are left are killed");
            end();
        }
        WorkerSession started = WorkerSession.register(
                info,
                new WorkerSession.Dependencies(session.tree(), lease, Clocks.SYSTEM, machine::open, counters, wake));
        if (registration.first().isDone()) {
            LOG.info("registered again");
        }
        registration.onRegistered(started);
        try {
            files.onRegistered(info.registration(), session.tree());
        } catch (RuntimeException e) {
            end();
            throw e;
        }
        return started;
    }

    /** Ends the registration, if there is one, and returns when its tasks are dead. */
    void end() {
        registration.session().ifPresent(WorkerSession::close);
        registration.onEnded();
        files.onEnded();
    }

    private void logTimeoutIfChanged(Duration granted) {
        if (granted.toMillis() != sessionTimeout.toMillis()) {
            LOG.info(
                    "ZooKeeper grants a session timeout of {} instead of {}; the tasks' lease follows from it",
                    Text.duration(granted),
                    Text.duration(sessionTimeout));
            sessionTimeout = granted;
        }
    }
}
