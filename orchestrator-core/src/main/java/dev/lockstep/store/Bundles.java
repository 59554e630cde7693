package dev.lockstep.store;

import dev.lockstep.job.Bytes;
import dev.lockstep.job.FanOut;
import dev.lockstep.job.Items;
import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.Limits;
import dev.lockstep.job.Submission;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Stored {@link Submission}s. A bundle never changes. It lives while it has a holder: first the ephemeral node of its
 * upload, then the job, schedule or request that took it over. So a submit that is killed half-way leaves a bundle
 * without holders, which the coordinator removes.
 */
public final class Bundles {
    static final String UPLOAD = "upload";

    private static final String SPEC = "spec";
    private static final String FILES = "files";
    private static final String ITEMS = "items.";
    /** What a job takes beyond its bundle's pages. */
    private static final int OVERHEAD_BYTES = Limits.KIB;

    private final Tree tree;

    public Bundles(Tree tree) {
        this.tree = tree;
    }

    /** How many pages each part has. */
    private record Manifest(Map<String, Integer> pages) {}

    public JobSpec spec(String token) {
        return Codec.decode(part(token, SPEC), JobSpec.class);
    }

    /** The items of a phase whose fan-out is {@link FanOut.Listed}. */
    public Items items(String token, String phase) {
        return Items.fromTerminated(part(token, ITEMS + phase));
    }

    public Bytes files(String token) {
        return part(token, FILES);
    }

    /** Stores a submission, held by this session until another holder takes it over. */
    public JobHeader.Bundle upload(Submission submission, String token) {
        new ClusterFormat(tree).requireFeaturesOf(submission.spec());
        Map<String, Bytes> parts = new TreeMap<>();
        parts.put(SPEC, Codec.json(submission.spec()));
        parts.put(FILES, submission.files());
        submission.items().forEach((phase, items) -> parts.put(ITEMS + phase, items));

        Map<String, Integer> counts = new TreeMap<>();
        List<Op.Create> pages = new ArrayList<>();
        parts.forEach((part, content) -> {
            List<Bytes> split = Pages.split(content.isEmpty() ? content : Codec.compress(content));
            counts.put(part, split.size());
            for (int page = 0; page < split.size(); page++) {
                pages.add(
                        new Op.Create(Pages.path(path(token) + "/" + part, page), split.get(page), Op.Mode.PERSISTENT));
            }
        });
        long bytes = OVERHEAD_BYTES
                + pages.stream().mapToLong(page -> page.data().size()).sum();
        Jobs.requireRoom(new Jobs(tree).ledger().value(), bytes);
        write(token, Codec.encode(new Manifest(counts)), pages);
        return new JobHeader.Bundle(token, bytes);
    }

    private void write(String token, Bytes manifest, List<Op.Create> pages) {
        List<Op> batch = new ArrayList<>(List.of(
                Op.create(path(token), manifest),
                Op.create(holders(token)),
                Op.createEphemeral(holder(token, UPLOAD), Bytes.EMPTY)));
        int batchBytes = manifest.size();
        try {
            for (Op.Create page : pages) {
                int pageBytes = page.data().size() + page.path().length() + 100;
                if (batchBytes + pageBytes > Pages.PAGE_BYTES * 3 / 2) {
                    tree.commit(batch);
                    batch = new ArrayList<>(List.of(Op.exists(holder(token, UPLOAD))));
                    batchBytes = 0;
                }
                batch.add(page);
                batchBytes += pageBytes;
            }
            tree.commit(batch);
        } catch (ConflictException e) {
            throw interrupted(e);
        }
    }

    /** Gives up an upload that nothing took over. */
    public void discard(String token) {
        try {
            tree.commit(List.of(release(token, UPLOAD)));
        } catch (ConflictException e) {
            // The session has ended, and has let go of it already.
        }
    }

    static UnreachableException interrupted(ConflictException cause) {
        return new UnreachableException(
                "the connection to ZooKeeper was lost during the upload; nothing was stored", cause);
    }

    static Op hold(String token, String holder) {
        return Op.create(holder(token, holder));
    }

    static Op release(String token, String holder) {
        return Op.delete(holder(token, holder));
    }

    /** Throws a bundle away. It fails if the bundle has a holder. */
    public static List<Op> drop(String token) {
        return List.of(Op.delete(holders(token)), Trash.mark(path(token)));
    }

    /** Those of the bundles that exist and have no holder. */
    public List<String> unheld(List<String> tokens) {
        List<List<String>> holders = tree.children(Layout.below(Layout.HOLDERS, tokens));
        return IntStream.range(0, tokens.size())
                .filter(at -> holders.get(at).isEmpty())
                .mapToObj(tokens::get)
                .filter(token -> tree.read(holders(token)).isPresent())
                .toList();
    }

    private Bytes part(String token, String part) {
        Manifest manifest = Codec.decode(tree.read(path(token)).orElseThrow(DeletedException::new), Manifest.class);
        int pages = manifest.pages().getOrDefault(part, 0);
        return pages == 0 ? Bytes.EMPTY : Codec.expand(Pages.read(tree, path(token) + "/" + part, pages));
    }

    private static String path(String token) {
        return Layout.BUNDLES + "/" + token;
    }

    private static String holders(String token) {
        return Layout.HOLDERS + "/" + token;
    }

    static String holder(String token, String holder) {
        return holders(token) + "/" + holder;
    }
}
