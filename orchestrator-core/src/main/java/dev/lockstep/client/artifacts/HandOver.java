package dev.lockstep.client.artifacts;

import com.google.common.collect.Sets;
import dev.lockstep.blobs.Owner;
import dev.lockstep.files.Transfer;
import dev.lockstep.holders.CopyCount;
import dev.lockstep.holders.Owners;
import dev.lockstep.holders.Peer;
import dev.lockstep.holders.Peers;
import dev.lockstep.holders.Replication;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.FileErrors;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Copies what a drained worker holds to other agents, until two that are not drained have it, if there are two. */
public final class HandOver {
    private static final int COPIES = 2;
    private static final int PROBLEMS_KEPT = 5;

    private final Tree tree;
    private final Peers peers;
    private final Transfer transfer;
    private final Map<String, Held> byJob = new TreeMap<>();
    private long heldBytes;
    private final Set<String> problems = new LinkedHashSet<>();

    /**
     * What a worker held of one job.
     *
     * @param job its id, or null for files that were sent with a job or a schedule
     * @param onlyHereBytes what no agent had but drained ones
     * @param copiedBytes what has now been copied to another agent
     * @param leftBytes what still only drained agents have
     */
    public record Held(@Nullable String job, long onlyHereBytes, long copiedBytes, long leftBytes) {
        Held plus(Held other) {
            return new Held(
                    job,
                    onlyHereBytes + other.onlyHereBytes,
                    copiedBytes + other.copiedBytes,
                    leftBytes + other.leftBytes);
        }
    }

    /**
     * The result.
     *
     * @param heldBytes all that the worker holds
     * @param files of the jobs that needed a copy
     * @param complete whether stopping the worker for good would lose nothing
     * @param problems why agents did not answer, or took no copy
     */
    public record Result(long heldBytes, List<Held> files, boolean complete, List<String> problems) {
        public static final Result NONE = new Result(0, List.of(), true, List.of());
    }

    HandOver(Tree tree, Peers peers, Transfer transfer) {
        this.tree = tree;
        this.peers = peers;
        this.transfer = transfer;
    }

    /** Hands on what a worker holds. One that is not registered holds nothing that can be reached. */
    public Result from(String worker) {
        List<Peer> agents = peers.current();
        Peer source = agents.stream()
                .filter(peer -> peer.name().equals(worker) && peer.info().format() > Feature.FIRST_FORMAT)
                .findAny()
                .orElse(null);
        if (source == null) {
            return Result.NONE;
        }
        Owners owners = Owners.of(tree);
        try {
            for (Owner owner : source.disk().owners()) {
                if (owners.nodeOf(owner).flatMap(tree::read).isPresent()) {
                    String job = owners.runOf(owner)
                            .flatMap(run -> new Jobs(tree).read(run.id().job()))
                            .map(JobRecord::id)
                            .orElse(null);
                    handOn(owner, job, source, agents);
                }
            }
        } catch (IOException e) {
            return new Result(
                    heldBytes,
                    List.copyOf(byJob.values()),
                    false,
                    List.of("cannot ask " + source.disk().name() + " which files it holds: " + FileErrors.reason(e)));
        }
        return new Result(
                heldBytes,
                List.copyOf(byJob.values()),
                byJob.values().stream().allMatch(held -> held.leftBytes() == 0),
                List.copyOf(problems));
    }

    private void handOn(Owner owner, @Nullable String job, Peer source, List<Peer> agents) throws IOException {
        Set<String> drained =
                agents.stream().filter(Peer::drained).map(Peer::name).collect(Collectors.toSet());
        try (CopyCount count = new CopyCount(owner)) {
            count.expectAllOf(source.disk());
            for (Peer peer : agents) {
                try {
                    if (!peer.drained()) {
                        count.count(peer.disk(), peer.name());
                    }
                } catch (IOException e) {
                    // What an agent cannot list, it is not known to have.
                }
            }
            count.forEachExpected(copies -> {
                heldBytes += copies.bytes();
                int before = copies.holders().size();
                int after = replicate(copies, source, drained);
                if (before == 0 || after > before) {
                    long bytes = copies.bytes();
                    byJob.merge(
                            Objects.toString(job, ""),
                            new Held(job, before == 0 ? bytes : 0, after > before ? bytes : 0, after == 0 ? bytes : 0),
                            Held::plus);
                }
            });
        }
    }

    /** Returns how many agents that are not drained have the set now. */
    private int replicate(CopyCount.Copies copies, Peer source, Set<String> drained) throws IOException {
        Set<String> holders = new HashSet<>(copies.holders());
        while (holders.size() < COPIES) {
            transfer.expect(copies.bytes());
            Replication.Result copy = new Replication(peers, transfer)
                    .copy(copies.set(), source.disk(), source.name(), Sets.union(holders, drained));
            if (copy.holder().isEmpty()) {
                copy.problems().stream().limit(PROBLEMS_KEPT - problems.size()).forEach(problems::add);
                break;
            }
            holders.add(copy.holder().get());
        }
        return holders.size();
    }

    /**
     * Drains a worker, and hands on what it holds. One that is drained already is refused, unless it holds files, since it may have finished tasks meanwhile.
     */
    public Result drain(String worker) {
        tree.sync();
        Workers workers = new Workers(tree);
        Result again = workers.drained().contains(worker) ? from(worker) : Result.NONE;
        if (!again.equals(Result.NONE)) {
            return again;
        }
        workers.drain(worker);
        return from(worker);
    }
}
