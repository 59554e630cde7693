package dev.lockstep.store;

import com.google.common.base.Preconditions;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.Ledger;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import dev.lockstep.value.Versioned;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stored jobs. Whoever submits one creates it; from then on only the coordinator writes it. */
public final class Jobs {
    private static final int READ_AT_ONCE = 200;

    private static final Comparator<PhaseRun> OLDEST_FIRST =
            Comparator.comparingInt(run -> run.runId().firstOpening());

    private final Tree tree;

    public Jobs(Tree tree) {
        this.tree = tree;
    }

    /**
     * Who submits a job, and when.
     *
     * @param slot that of a schedule, if the job runs for one
     */
    public record Origin(String by, long at, JobHeader.@Nullable Slot slot) {}

    /**
     * Stores a job, which is never lost once this returns.
     *
     * @param id the id that the user chose, if any; if a job has it already, that job is returned
     * @param token unique to this call: letters, digits and dashes
     */
    public JobHeader submit(Submission submission, @Nullable String id, String token, Shipper shipper, Origin origin) {
        Optional<JobRecord> existing = id == null ? Optional.empty() : withId(id);
        if (existing.isPresent()) {
            return existing.get().header();
        }
        return new Bundles(tree)
                .uploadFor(
                        submission,
                        token,
                        shipper,
                        bundle -> publish(submission.spec().name(), id, bundle, origin, true));
    }

    /** Stores a new job with the bundle of another job or of a schedule. */
    public JobHeader submit(String name, JobHeader.Bundle stored, Origin origin) {
        return publish(name, null, stored, origin, false);
    }

    private JobHeader publish(
            String name, @Nullable String id, JobHeader.Bundle bundle, Origin origin, boolean uploaded) {
        String token = bundle.token();
        long lowest = 1;
        // A conflict means that another job was stored meanwhile, so among all submitters there is progress.
        while (true) {
            Versioned<Ledger> ledger = ledger();
            requireRoom(ledger.value(), bundle.bytes());
            long number = Math.max(lowest, ledger.value().lastJob() + 1);
            JobHeader header = new JobHeader(
                    number, id == null ? name + "-" + number : id, name, bundle, origin.at(), origin.slot());
            List<Op> operations =
                    new ArrayList<>(List.of(writeLedger(ledger.value().admitting(header), ledger.version())));
            if (uploaded) {
                operations.add(Bundles.release(token, Bundles.UPLOAD));
            }
            operations.addAll(create(JobRecord.submitted(header, origin.by())));
            try {
                tree.commit(operations);
                return header;
            } catch (ConflictException e) {
                if (e.path().startsWith(Layout.HOLDERS)) {
                    throw uploaded ? Bundles.interrupted(e) : new DeletedException();
                }
                lowest = e.path().equals(Layout.LEDGER) ? lowest : number + 1;
            }
            Optional<JobRecord> existing = id == null ? Optional.empty() : withId(id);
            if (existing.isPresent()) {
                new Bundles(tree).discard(token);
                return existing.get().header();
            }
        }
    }

    static void requireRoom(Ledger ledger, long bytes) {
        if (!ledger.hasRoomFor(bytes)) {
            throw new RefusedException(
                    "the store's budget of %s has no room for this job's %s: unfinished jobs take %s. Let some finish, or start the agents with a larger --store-budget"
                            .formatted(Text.size(ledger.budget()), Text.size(bytes), Text.size(ledger.liveBytes())));
        }
    }

    public Versioned<Ledger> ledger() {
        return ledger(tree.read(Layout.LEDGER).orElseThrow());
    }

    public static Versioned<Ledger> ledger(Node node) {
        return node.data().isEmpty()
                ? new Versioned<>(Ledger.EMPTY, node.version())
                : Codec.versioned(node, Ledger.class);
    }

    public Optional<JobRecord> read(long number) {
        return read(List.of(number)).stream().findFirst();
    }

    /** Those of the jobs that exist, in the order given. */
    public List<JobRecord> read(List<Long> numbers) {
        List<Optional<Node>> nodes = tree.read(numbers.stream().map(Jobs::path).toList());
        return IntStream.range(0, numbers.size())
                .boxed()
                .flatMap(at -> nodes.get(at).map(node -> decode(numbers.get(at), node)).stream())
                .toList();
    }

    /** A record that cannot be decoded gives a {@link JobRecord#standIn}, so that the job can still be seen and deleted. */
    public JobRecord decode(long number, Node node) {
        try {
            JobRecord job = Codec.decode(node, JobRecord.class);
            // JSON that lacks a part decodes too.
            Preconditions.checkState(
                    job.number() == number && job.storedBytes() >= 0 && job.state() != null && job.cursor() != null);
            return job;
        } catch (RuntimeException e) {
            return JobRecord.standIn(number, idOf(number), bundleOf(number), "its stored record is damaged");
        }
    }

    private String idOf(long number) {
        List<String> ids = tree.children(Layout.IDS);
        Bytes wanted = Bytes.of(Long.toString(number));
        int at = Iterables.indexOf(
                tree.read(Layout.below(Layout.IDS, ids)),
                node -> node.map(Node::data).equals(Optional.of(wanted)));
        return at < 0 ? "job-" + number : Layout.unescape(ids.get(at));
    }

    private String bundleOf(long number) {
        List<String> tokens = tree.children(Layout.HOLDERS);
        int at = Iterables.indexOf(
                tree.children(Layout.below(Layout.HOLDERS, tokens)), holders -> holders.contains(holderName(number)));
        return at < 0 ? "missing" : tokens.get(at);
    }

    /** The numbers of all jobs, newest first. */
    public List<Long> numbers() {
        return tree.children(Layout.JOBS).stream()
                .map(Long::valueOf)
                .sorted(Comparator.reverseOrder())
                .toList();
    }

    /** All jobs, newest first, read as the stream is consumed. */
    public Stream<JobRecord> newestFirst() {
        return Lists.partition(numbers(), READ_AT_ONCE).stream().flatMap(numbers -> read(numbers).stream());
    }

    /** The job with this id, or else the latest with this name. */
    public Optional<JobRecord> find(String idOrName) {
        return withId(idOrName)
                .or(() -> newestFirst()
                        .filter(job -> job.header().name().equals(idOrName))
                        .findFirst());
    }

    public Optional<JobRecord> withId(String id) {
        return id.isEmpty()
                ? Optional.empty()
                : tree.read(Layout.named(Layout.IDS, id))
                        .flatMap(node -> read(Long.parseLong(node.data().text())));
    }

    /** A job's phases that are open, and those that have ended and are still kept, oldest first. */
    public List<PhaseRun> runs(JobRecord job) {
        PhaseRun open = job.current();
        // The record may be older than the nodes, one of which then has its open phase as ended.
        return Stream.concat(
                        storedRuns(job.number()).stream()
                                .filter(run -> open == null || !run.runId().equals(open.runId())),
                        Stream.ofNullable(open))
                .sorted(OLDEST_FIRST)
                .toList();
    }

    /** The phases that are in nodes of their own, oldest first: those that have ended, and a graph's open ones. */
    public List<PhaseRun> storedRuns(long number) {
        return Codec.decodeAll(tree.read(Layout.below(runs(number), tree.children(runs(number)))), PhaseRun.class)
                .stream()
                .sorted(OLDEST_FIRST)
                .toList();
    }

    public List<PhaseRun> endedRuns(long number) {
        return storedRuns(number).stream().filter(run -> run.stage().ended()).toList();
    }

    /** The phase in a run's own node: one that has ended, or an open one of a graph. */
    public Optional<PhaseRun> storedRun(RunId run) {
        return Codec.decodeAll(List.of(tree.read(path(run))), PhaseRun.class).stream()
                .findFirst();
    }

    /** The node that changes whenever anything about the job does, except its running tasks. */
    public static String path(long number) {
        return Layout.JOBS + "/" + number;
    }

    /** The node of a phase's results. Once the phase has ended, or from its start in a graph, its data is the {@link PhaseRun}. */
    public static String path(RunId run) {
        return runs(run.job()) + "/" + run.firstOpening();
    }

    /** The parent of the nodes of a job's runs. */
    public static String runs(long number) {
        return Layout.RUNS + "/" + number;
    }

    private static String holderName(long number) {
        return "job-" + number;
    }

    public static Op writeLedger(Ledger ledger, int version) {
        return new Op.Update(Layout.LEDGER, Codec.encode(ledger), version);
    }

    public static List<Op> create(JobRecord job) {
        return List.of(
                Op.create(Layout.named(Layout.IDS, job.id()), Bytes.of(Long.toString(job.number()))),
                Bundles.hold(job.header().bundle().token(), holderName(job.number())),
                Op.create(runs(job.number())),
                Op.create(path(job.number()), Codec.encode(job)));
    }

    /** Moves a job's hold from the bundle that it had to the one that it has now, if they differ. */
    public static List<Op> changeBundle(JobHeader job, JobHeader.Bundle before) {
        String holder = holderName(job.number());
        return job.bundle().equals(before)
                ? List.of()
                : List.of(Bundles.hold(job.bundle().token(), holder), Bundles.release(before.token(), holder));
    }

    public static List<Op> delete(JobHeader job) {
        return List.of(
                Op.delete(path(job.number())),
                Op.delete(Layout.named(Layout.IDS, job.id())),
                Bundles.release(job.bundle().token(), holderName(job.number())),
                DeletionQueue.mark(runs(job.number())));
    }
}
