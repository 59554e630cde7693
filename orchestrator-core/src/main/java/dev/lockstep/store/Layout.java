package dev.lockstep.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import java.net.URLDecoder;
import java.util.List;

/** Where everything is, below Lockstep's root. The architecture page explains each folder. */
public final class Layout {
    /** Lockstep's root in ZooKeeper, after any chroot. Its data is the stored format's version. */
    public static final String ROOT = "/lockstep";

    public static final String ELECTION = "/election";
    public static final String EPOCH = "/epoch";
    public static final String WORKERS = "/workers";
    public static final String LEASES = "/leases";
    public static final String DRAINED = "/drained";
    public static final String LEDGER = "/ledger";
    public static final String JOBS = "/jobs";
    public static final String IDS = "/ids";
    public static final String BUNDLES = "/bundles";
    public static final String HOLDERS = "/holders";
    public static final String RUNS = "/runs";
    public static final String BARRIERS = "/barriers";
    public static final String MAILBOXES = "/desks";
    public static final String REPORTS = "/reports";
    public static final String INBOX = "/inbox";
    public static final String TRASH = "/trash";
    public static final String SCHEDULES = "/schedules";
    public static final String GATES = "/gates";
    public static final String LOCKS = "/locks";
    public static final String PARTIES = "/parties";
    public static final String CONFIG = "/config";

    /** See {@link ClusterIdentity}. Format 1 made no such node, and its programs ignore it. */
    public static final String IDENTITY = "/identity";

    /** What an empty cluster holds besides its identity: these nodes, with no data. */
    public static final List<String> TOP_LEVEL = List.of(
            ELECTION, EPOCH, WORKERS, LEASES, DRAINED, LEDGER, JOBS, IDS, BUNDLES, HOLDERS, RUNS, BARRIERS, MAILBOXES,
            REPORTS, INBOX, TRASH, SCHEDULES, GATES, LOCKS, PARTIES, CONFIG);

    private static final Escaper ESCAPER = new PercentEscaper("-_", false);

    private Layout() {}

    /** Users' text as one path segment, of letters, digits, {@code -}, {@code _} and {@code %} only. */
    public static String escape(String text) {
        return ESCAPER.escape(text);
    }

    public static String unescape(String segment) {
        return URLDecoder.decode(segment, UTF_8);
    }

    /** The node in a folder that is named by a user's text. */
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
