package dev.lockstep.store;

import com.google.common.collect.Iterables;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.Report;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.Ledger;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reserves space in the store before a worker uploads a large output. An output is counted in one of three places: in
 * its reservation until it is reported, in the report until the coordinator processes that, and then in its job's
 * record and the ledger. A reservation is an ephemeral node beside its worker's lease, so it disappears if the worker
 * is lost.
 */
public final class Reservations {

    private static final String PREFIX = "upload.";

    /**
     * Bounds the reports that are read. More pile up only while no coordinator runs, and the next one checks both
     * limits again.
     */
    private static final int MAX_REPORTS = 512;

    private static final int REPORTS_AT_ONCE = 16;

    private final Tree tree;

    /** The answer to a request for space. */
    public sealed interface Answer {}

    /** There is space. The operations reserve it, and are rejected if another worker has reserved any meanwhile. */
    public record Granted(List<Op> operations) implements Answer {}

    /** There is no space, for a reason that names the limit. */
    public record Denied(String reason) implements Answer {}

    /** The figures changed while they were read; ask again. */
    public record Undecided() implements Answer {}

    private record Usage(long phaseBytes, Ledger ledger) {}

    public Reservations(Tree tree) {
        this.tree = tree;
    }

    public Answer request(AttemptId attempt, RunId run, int bytes) {
        int version = tree.read(Layout.LEASES).orElseThrow().version();
        // An output may move from pending to recorded during these reads. The earlier usage counts none twice, so it
        // can justify a denial. The later usage misses none, so it can justify a grant.
        Usage earlier = recorded(run);
        Map<AttemptId, Integer> pending = pending();
        Usage later = recorded(run);
        pending.put(attempt, bytes);
        Optional<String> denial = exceededLimit(earlier, pending, attempt);
        if (exceededLimit(later, pending, attempt).isPresent()) {
            return denial.isPresent() ? new Denied(denial.get()) : new Undecided();
        }
        return new Granted(List.of(
                new Op.Update(Layout.LEASES, Bytes.EMPTY, version),
                Op.createEphemeral(path(attempt, bytes), Bytes.EMPTY)));
    }

    /** Ends a reservation, in the transaction that reports its output. */
    public static Op release(AttemptId attempt, int bytes) {
        return Op.delete(path(attempt, bytes));
    }

    private static Optional<String> exceededLimit(Usage recorded, Map<AttemptId, Integer> pending, AttemptId own) {
        long inPhase = recorded.phaseBytes();
        long inAll = 0;
        for (Map.Entry<AttemptId, Integer> output : pending.entrySet()) {
            inPhase += output.getKey().phase().equals(own.phase()) ? output.getValue() : 0;
            inAll += output.getValue();
        }
        String size = Text.size(pending.getOrDefault(own, 0));
        if (inPhase > Limits.PHASE_DATA_BYTES) {
            return Optional.of("the phase's output passes the limit of " + Text.size(Limits.PHASE_DATA_BYTES)
                    + " with this task's " + size);
        }
        return recorded.ledger().hasRoomFor(inAll)
                ? Optional.empty()
                : Optional.of(
                        "the store's budget of " + Text.size(recorded.ledger().budget())
                                + " has no room for its output of " + size
                                + "; let other jobs finish, or start the agents with a larger --store-budget");
    }

    private Usage recorded(RunId run) {
        Jobs jobs = new Jobs(tree);
        long bytes = jobs.read(run.job())
                .flatMap(job -> job.graph() == null ? Optional.ofNullable(job.current()) : jobs.storedRun(run))
                .filter(open -> open.runId().equals(run))
                .map(open -> open.counts().output().bytes())
                .orElse(0L);
        return new Usage(bytes, jobs.ledger().value());
    }

    /** The sizes of the outputs that are reserved or reported. */
    private Map<AttemptId, Integer> pending() {
        Map<AttemptId, Integer> sizes = new HashMap<>();
        List<List<String>> names = tree.children(List.of(Layout.LEASES, Layout.REPORTS));
        for (String name : names.get(0)) {
            if (name.startsWith(PREFIX)) {
                String[] parts = name.split("\\.", -1);
                sizes.put(
                        new AttemptId(PhaseId.parse(parts[1]), Integer.parseInt(parts[2]), Integer.parseInt(parts[3])),
                        Integer.valueOf(parts[4]));
            }
        }
        for (List<String> some : Iterables.partition(Iterables.limit(names.get(1), MAX_REPORTS), REPORTS_AT_ONCE)) {
            Codec.decodeAll(tree.read(Layout.below(Layout.REPORTS, some)), Report.class)
                    .forEach(report -> addOutputs(report, sizes));
        }
        return sizes;
    }

    private static void addOutputs(Report report, Map<AttemptId, Integer> sizes) {
        for (Outcome outcome : report.outcomes()) {
            if (outcome.output() != null) {
                sizes.put(
                        new AttemptId(
                                report.offer().phase(),
                                outcome.index(),
                                outcome.task().attempt()),
                        outcome.output().bytes());
            }
        }
    }

    private static String path(AttemptId attempt, int bytes) {
        return Layout.LEASES + "/" + PREFIX + attempt.phase() + "." + attempt.index() + "." + attempt.attempt() + "."
                + bytes;
    }
}
