package dev.lockstep.coordinator;

import static java.util.Objects.requireNonNull;

import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.coordination.DoubleBarrier;
import dev.lockstep.job.Archive;
import dev.lockstep.job.Invitation;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.Member;
import dev.lockstep.job.Offer;
import dev.lockstep.job.PhaseId;
import dev.lockstep.job.Report;
import dev.lockstep.job.Request;
import dev.lockstep.job.ScheduleRecord;
import dev.lockstep.job.WorkerInfo;
import dev.lockstep.scheduler.ClusterState;
import dev.lockstep.scheduler.Traffic;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Desks;
import dev.lockstep.store.Fence;
import dev.lockstep.store.FencedException;
import dev.lockstep.store.Inbox;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.LockTicket;
import dev.lockstep.store.Node;
import dev.lockstep.store.Tree;
import dev.lockstep.store.Workers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link ClusterState} in step with what others write. Watches only note which paths have changed; they are
 * read together before the next decision. Loading everything is the same as refreshing every path.
 */
final class Mirror implements AutoCloseable {
    private static final List<String> WATCHED = List.of(
            Layout.ELECTION,
            Layout.WORKERS,
            Layout.DRAINED,
            Layout.LEDGER,
            Layout.JOBS,
            Layout.HOLDERS,
            Layout.BARRIERS,
            Layout.DESKS,
            Layout.INBOX,
            Layout.TRASH,
            Layout.SCHEDULES,
            Layout.GATES,
            Layout.LOCKS);

    private final Tree tree;
    private final Fence fence;
    private final Archive archive;
    private final ProgressLog log;
    private final Janitor janitor;
    private final ChangedPaths changed;
    private final Set<String> reportsRead = new HashSet<>();
    private @Nullable ClusterState state;

    Mirror(Tree tree, Fence fence, Archive archive, ProgressLog log, Janitor janitor, Runnable wake) {
        this.tree = tree;
        this.fence = fence;
        this.archive = archive;
        this.log = log;
        this.janitor = janitor;
        this.changed = new ChangedPaths(tree, WATCHED, Mirror::isNews, wake);
    }

    /** Leaves out the echoes of the coordinator's own most frequent writes. */
    private static boolean isNews(String path, Tree.Change change) {
        if (path.startsWith(Layout.DESKS + "/")) {
            Desks.Entry entry = Desks.parse(path);
            return entry instanceof Desks.Offered
                    ? change != Tree.Change.CREATED
                    : entry instanceof Desks.Desk && change == Tree.Change.CREATED;
        }
        if (path.startsWith(Layout.BARRIERS)) {
            return depth(path) == 3;
        }
        return !(path.startsWith(Layout.JOBS) || path.startsWith(Layout.TRASH)) || change == Tree.Change.CREATED;
    }

    ClusterState refresh() {
        Optional<Set<String>> paths = changed.take();
        if (state == null || paths.isEmpty()) {
            state = load();
        } else if (!paths.get().isEmpty()) {
            read(state, paths.get());
        }
        return state;
    }

    void discard() {
        state = null;
    }

    /**
     * The order matters in two places. Desks are listed before workers, so a desk without a worker has really lost it.
     * Jobs are listed before gates, so a gate that was closed before a submit is seen to be.
     */
    private ClusterState load() {
        List<String> desks = list(List.of(Layout.DESKS));
        Set<String> paths = new LinkedHashSet<>(List.of(fence.guard(), Layout.LEDGER));
        paths.addAll(list(List.of(Layout.JOBS, Layout.ELECTION, Layout.WORKERS, Layout.SCHEDULES, Layout.HOLDERS)));
        paths.addAll(desks);
        paths.addAll(list(desks));
        paths.addAll(list(list(List.of(Layout.BARRIERS))));
        paths.addAll(List.of(Layout.INBOX, Layout.DRAINED, Layout.GATES, Layout.LOCKS, Layout.TRASH, Layout.REPORTS));
        ClusterState loaded = new ClusterState();
        reportsRead.clear();
        read(loaded, paths);
        log.onLoaded(loaded);
        return loaded;
    }

    private List<String> list(List<String> folders) {
        List<List<String>> names = tree.children(folders);
        return IntStream.range(0, folders.size())
                .boxed()
                .flatMap(at -> Layout.below(folders.get(at), names.get(at)).stream())
                .toList();
    }

    private void read(ClusterState into, Set<String> paths) {
        Set<String> folders = new HashSet<>();
        List<String> nodes = new ArrayList<>();
        for (String path : paths) {
            String folder = folderOf(path);
            folders.add(folder);
            switch (folder) {
                case Layout.INBOX, Layout.DRAINED, Layout.GATES, Layout.LOCKS, Layout.REPORTS -> {}
                case Layout.TRASH -> janitor.onTrash();
                case Layout.HOLDERS -> janitor.onHoldersChanged(path.split("/", -1)[2]);
                default -> nodes.add(path);
            }
        }
        List<Optional<Node>> found = tree.read(nodes);
        for (int at = 0; at < nodes.size(); at++) {
            String path = nodes.get(at);
            Node node = found.get(at).orElse(null);
            if (!folderOf(path).equals(Layout.DESKS)) {
                apply(into, path, node);
            } else if (applyToDesk(into, Desks.parse(path), node)) {
                folders.add(Layout.REPORTS);
            }
        }
        readLists(into, folders);
    }

    private void apply(ClusterState into, String path, @Nullable Node node) {
        String name = Layout.unescape(Layout.lastSegment(path));
        switch (folderOf(path)) {
            case Layout.WORKERS -> {
                WorkerInfo worker = node == null ? null : Codec.decode(node, WorkerInfo.class);
                into.roll().put(name, worker);
                log.onWorker(name, worker);
            }
            case Layout.JOBS -> {
                if (node != null && into.job(Long.parseLong(name)).isEmpty()) {
                    addJob(into, Codec.decode(node, JobRecord.class));
                }
            }
            case Layout.BARRIERS -> {
                PhaseId phase = DoubleBarrier.around(path).phase();
                into.traffic(phase).setInside(name, node != null);
                into.openPhase(phase)
                        .ifPresent(open -> log.onMember(
                                open.context(), name, node == null ? null : Codec.decode(node, Member.class)));
            }
            case Layout.SCHEDULES -> {
                if (node == null) {
                    into.removeSchedule(name);
                } else {
                    into.putSchedule(Codec.versioned(node, ScheduleRecord.class));
                }
            }

            case Layout.LEDGER -> into.setLedger(Jobs.ledger(requireNonNull(node)));
            default -> {
                if (node == null && path.equals(fence.guard())) {
                    throw new FencedException("its place in the election is gone");
                }
                into.roll().putCandidacy(path, node == null ? null : node.data().text());
            }
        }
    }

    private void addJob(ClusterState into, JobRecord job) {
        if (job.state().finished()) {
            into.putFinishedJob(job);
        } else {
            boolean hasHistory = job.cursor().openings() > (job.current() == null ? 0 : 1);
            into.putLiveJob(
                    job, archive.spec(job.header().bundle()), hasHistory ? archive.endedRuns(job.number()) : List.of());
        }
    }

    /** Returns whether tasks have left an offer, which they do only for a report. */
    private static boolean applyToDesk(ClusterState into, Desks.Entry entry, @Nullable Node node) {
        if (entry instanceof Desks.Offered offered) {
            Traffic traffic = into.traffic(offered.offer().phase());
            int before = traffic.tasksIn(offered.offer());
            if (node == null) {
                traffic.removeOffer(offered.offer());
            } else {
                traffic.putOffer(Codec.versioned(node, Offer.class));
            }
            return traffic.tasksIn(offered.offer()) < before;
        }
        if (node != null && entry instanceof Desks.Invited invited) {
            into.traffic(invited.phase()).putInvitation(invited.registration(), Codec.decode(node, Invitation.class));
        } else if (node != null && entry instanceof Desks.Desk desk) {
            into.roll().addDesk(desk.registration());
        }
        return false;
    }

    private void readLists(ClusterState into, Set<String> folders) {
        // Reports are listed after offers are read, so a place is never seen to be free without the reason why.
        if (folders.contains(Layout.REPORTS)) {
            Set<String> listed = new LinkedHashSet<>(tree.children(Layout.REPORTS));
            reportsRead.retainAll(listed);
            List<String> fresh = listed.stream().filter(reportsRead::add).toList();
            Codec.decodeAll(tree.read(Layout.below(Layout.REPORTS, fresh)), Report.class)
                    .forEach(report -> into.traffic(report.offer().phase()).addReport(report));
        }
        if (folders.contains(Layout.INBOX)) {
            Map<String, Request> requests = new Inbox(tree).read();
            // A request can be read before the news of its job has arrived.
            List<Long> unknown = requests.values().stream()
                    .map(Request::job)
                    .distinct()
                    .filter(job -> into.job(job).isEmpty())
                    .toList();
            new Jobs(tree).read(unknown).forEach(job -> addJob(into, job));
            into.setRequests(requests);
        }
        if (folders.contains(Layout.DRAINED)) {
            into.roll().setDrained(new Workers(tree).drained());
        }
        if (folders.contains(Layout.GATES)) {
            into.setClosedGates(
                    tree.children(Layout.GATES).stream().map(Layout::unescape).collect(Collectors.toSet()));
        }
        if (folders.contains(Layout.LOCKS)) {
            into.setTickets(LockTicket.readAll(tree).stream()
                    .map(ticket -> new ClusterState.Ticket(
                            ticket.lock(), ticket.phase().orElse(null), ticket.number()))
                    .toList());
        }
    }

    private static String folderOf(String path) {
        int end = path.indexOf('/', 1);
        return end < 0 ? path : path.substring(0, end);
    }

    private static long depth(String path) {
        return path.chars().filter(c -> c == '/').count();
    }

    @Override
    public void close() {
        changed.close();
    }
}
