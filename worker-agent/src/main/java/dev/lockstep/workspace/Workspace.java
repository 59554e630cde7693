package dev.lockstep.workspace;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.lockstep.job.Items;
import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.PhaseContext;
import dev.lockstep.job.PhaseSpec;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Gets phases ready on a worker. One with no inputs, items or files, of a job that is known, costs no I/O. */
public final class Workspace {
    private static final int JOBS_CACHED = 64;

    private final JobSource source;
    private final JobFolders folders;
    private final Scratch scratch;
    private final Disk disk;
    private final boolean local;
    private final Cache<String, KnownJob> bundles = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(JOBS_CACHED)
            .build();

    /** {@code home} is the job file's folder, if tasks start there by default. */
    private record KnownJob(JobSpec spec, @Nullable Path home) {}

    /** In a local run the job file's folder is at hand, so {@code files} need not be unpacked. */
    public Workspace(JobSource source, JobFolders folders, Scratch scratch, Disk disk, boolean local) {
        this.source = source;
        this.folders = folders;
        this.scratch = scratch;
        this.disk = disk;
        this.local = local;
    }

    /**
     * Fetches what a phase needs.
     *
     * @throws IOException if the worker is at fault
     * @throws TaskFault if the job is, so that no task of the phase can start here
     */
    public ReadyPhase prepare(PhaseContext context) throws IOException, TaskFault {
        KnownJob job = known(context.job());
        PhaseSpec phase = job.spec().phase(context.phase());
        Path home = job.home() == null ? ownFolder(context.job()) : job.home();
        Inputs inputs = new Inputs(source, job.spec());
        PhaseFiles files = new PhaseFiles(scratch);
        Items items = inputs.items(context);
        try {
            if (!phase.inputs().isEmpty()) {
                inputs.download(context, files.newInputs());
            }
        } catch (IOException | RuntimeException e) {
            files.delete();
            throw e;
        }
        return new ReadyPhase(
                job.spec(), phase, items, home, files, folders.of(context.job()).log());
    }

    private KnownJob known(JobHeader header) {
        KnownJob job = bundles.getIfPresent(header.bundle().token());
        if (job == null) {
            JobSpec spec = source.spec(header);
            String folder = spec.folder();
            boolean atHome = folder != null && (local || !spec.shipsFiles()) && new File(folder).isDirectory();
            job = new KnownJob(spec, atHome ? Path.of(folder) : null);
            bundles.put(header.bundle().token(), job);
        }
        return job;
    }

    private Path ownFolder(JobHeader job) throws IOException, TaskFault {
        try {
            return folders.of(job).work(job, source);
        } catch (IOException e) {
            if (disk.probe() != null) {
                throw e;
            }
            throw new TaskFault("cannot unpack the job's files: " + e);
        }
    }
}
