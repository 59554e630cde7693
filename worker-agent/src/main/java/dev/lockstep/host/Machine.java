package dev.lockstep.host;

import dev.lockstep.artifacts.AgentStores;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.process.Supervisor;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.FileErrors;
import dev.lockstep.worker.Host;
import dev.lockstep.workspace.ConfigFolder;
import dev.lockstep.workspace.Disk;
import dev.lockstep.workspace.JobFolders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state that an agent keeps across registrations: its folder, with jobs' files and logs, and the cluster's config.
 * It opens a {@link Host} for each registration.
 */
public final class Machine implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Machine.class);

    private final MachineSettings settings;
    private final JobFolders folders;
    private final ConfigFolder config;
    private final Disk disk;
    private final Resources resources;
    private final AgentStores stores;
    private @Nullable Host latest;

    public Machine(MachineSettings settings, Resources resources, AgentStores stores) {
        this.resources = resources;
        this.stores = stores;
        this.settings = settings;
        this.folders = new JobFolders(settings.folder(), settings.logLimit());
        this.config = new ConfigFolder(settings.folder().resolve("config"));
        this.disk = new Disk(settings.folder());
    }

    /** Opens the host for a new registration, after closing that of the previous one. */
    public synchronized Host open(Tree tree, Host.Events events) {
        close();
        try {
            Supervisor supervisor = Supervisor.forTasks(Files.createDirectories(settings.folder()));
            latest = new ProcessHost(
                    new State(settings, resources, folders, config, disk, stores), supervisor, tree, events);
            return latest;
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "cannot get ready to run tasks in " + settings.folder() + ": " + FileErrors.describe(e), e);
        }
    }

    /** Writes the cluster's config to the folder {@code LOCKSTEP_CONFIG}, and returns when running tasks can see it. */
    public void setConfig(Map<String, String> values) {
        config.set(values);
        try {
            config.flush();
        } catch (IOException e) {
            LOG.warn(
                    "cannot write the cluster's config; the next task to start tries again: {}",
                    FileErrors.describe(e));
        }
    }

    /** Kills whatever still runs. Logs and jobs' folders stay. */
    @Override
    public synchronized void close() {
        if (latest != null) {
            latest.close();
        }
    }

    /** The state that all hosts of a machine use. */
    record State(
            MachineSettings settings,
            Resources resources,
            JobFolders folders,
            ConfigFolder config,
            Disk disk,
            AgentStores stores) {}
}
