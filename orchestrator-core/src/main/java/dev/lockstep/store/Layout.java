package dev.lockstep.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import java.net.URLDecoder;
import java.util.List;
import java.util.stream.Stream;

/** The paths of all znodes, relative to Lockstep's root, and helpers to build paths. */
public final class Layout {
    /** Lockstep's root in ZooKeeper, after any chroot. Its data is the stored format's version. */
    public static final String ROOT = "/lockstep";

    /** An ephemeral node for each candidate for coordinator. */
    public static final String ELECTION = "/election";
    /** The counter that fences the coordinator's transactions. */
    public static final String EPOCH = "/epoch";
    /** An ephemeral description of each registered worker, by name. */
    public static final String WORKERS = "/workers";
    /** The counter that fences each worker's transactions, and the {@link Reservations} for large outputs. */
    public static final String LEASES = "/leases";
    /** The names of the workers that take no new tasks. */
    public static final String DRAINED = "/drained";
    /** The last job number, and the store's usage and budget. */
    public static final String LEDGER = "/ledger";
    /** Each job's record, by number. */
    public static final String JOBS = "/jobs";
    /** Each job's number, by id. */
    public static final String IDS = "/ids";
    /** The definitions, items and files of jobs; see {@link Bundles}. */
    public static final String BUNDLES = "/bundles";
    /** The references to each bundle. */
    public static final String HOLDERS = "/holders";
    /** The runs of each job's phases, with their results and large outputs. */
    public static final String RUNS = "/runs";
    /** The barrier of each open phase, with an ephemeral node for each worker inside. */
    public static final String BARRIERS = "/barriers";
    /** The invitations and offers for each worker; see {@link Mailboxes}. */
    public static final String MAILBOXES = "/desks";
    /** Workers' reports that the coordinator has not processed yet. */
    public static final String REPORTS = "/reports";
    /** Users' requests to the coordinator; see {@link Inbox}. */
    public static final String INBOX = "/inbox";
    /** The subtrees that wait to be deleted; see {@link DeletionQueue}. */
    public static final String TRASH = "/trash";
    /** Each schedule, by name. */
    public static final String SCHEDULES = "/schedules";
    /** The gates that are closed. */
    public static final String GATES = "/gates";
    /** The queues of all locks; see {@link LockTicket}. */
    public static final String LOCKS = "/locks";
    /** The parties of scripts' barriers, and their tickets. */
    public static final String PARTIES = "/parties";
    /** The cluster's config, with a node for each key. */
    public static final String CONFIG = "/config";

    /** See {@link ClusterIdentity}. Format 1 made no such node, and its programs ignore it. */
    public static final String IDENTITY = "/identity";

    /** The size of each pool, by name. */
    public static final String POOLS = "/pools";

    /** A row for each job that has been deleted lately. */
    public static final String HISTORY = "/history";

    /** How the jobs of each name have ended. */
    public static final String OUTCOMES = "/outcomes";

    /** The workers that have gone lately, by name. */
    public static final String DEPARTED = "/departed";

    /** The hash and the role of each token, by name. */
    public static final String TOKENS = "/tokens";

    /** The coordinator of each recent term. It is created at first use, in any format. */
    public static final String TERMS = "/terms";

    /** The nodes that an upgrade from format 1 adds. What they hold outlasts jobs and workers. */
    public static final List<String> ADDED_IN_FORMAT_2 = List.of(POOLS, HISTORY, OUTCOMES, DEPARTED, TOKENS);

    /** The nodes that a cluster of any format starts with, besides its identity. They have no data. */
    public static final List<String> TOP_LEVEL = List.of(
            ELECTION, EPOCH, WORKERS, LEASES, DRAINED, LEDGER, JOBS, IDS, BUNDLES, HOLDERS, RUNS, BARRIERS, MAILBOXES,
            REPORTS, INBOX, TRASH, SCHEDULES, GATES, LOCKS, PARTIES, CONFIG);

    /** The nodes that a new cluster starts with, besides its identity. */
    public static final List<String> ALL_FOLDERS =
            Stream.concat(TOP_LEVEL.stream(), ADDED_IN_FORMAT_2.stream()).toList();

    private static final Escaper ESCAPER = new PercentEscaper("-_", false);

    private Layout() {}

    /** Encodes a user's text as one path segment, of letters, digits, {@code -}, {@code _} and {@code %} only. */
    public static String escape(String text) {
        return ESCAPER.escape(text);
    }

    public static String unescape(String segment) {
        return URLDecoder.decode(segment, UTF_8);
    }

    /** The path of a folder's child whose name is a user's text, which is escaped. */
    public static String named(String folder, String text) {
        return folder + "/" + escape(text);
    }

    public static String lastSegment(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    public static String parent(String path) {
        return path.substring(0, path.lastIndexOf('/'));
    }

    /** The paths of a folder's children. */
    public static List<String> below(String folder, List<String> names) {
        return names.stream().map(name -> folder + "/" + name).toList();
    }
}
