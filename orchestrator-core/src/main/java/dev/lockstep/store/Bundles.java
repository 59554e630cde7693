package dev.lockstep.store;

import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Items;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Since;
import dev.lockstep.value.SpillBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Stores each {@link Submission} as an immutable bundle of compressed pages. Bundles are reference-counted by holder
 * nodes: first the ephemeral node of the upload, then the job, schedule or request that uses the bundle. A submit that
 * is killed half-way leaves a bundle without holders, which the coordinator deletes.
 */
public final class Bundles {
    static final String UPLOAD = "upload";

    private static final String SPEC = "spec";
    private static final String FILES = "files";
    private static final String SOURCE = "source";
    private static final String ITEMS = "items.";
    private static final String SHIPPED = "shipped.";
    /** The bytes that a job counts against the store's budget besides its bundle's pages. */
    private static final int OVERHEAD_BYTES = Limits.KIB;

    private static final int GZIP_BUFFER_BYTES = 8 * Limits.KIB;

    private final Tree tree;

    public Bundles(Tree tree) {
        this.tree = tree;
    }

    /**
     * How many pages each part has.
     *
     * @param base the bundle that has the parts which this one lacks, and that this one holds
     */
    private record Manifest(
            Map<String, Integer> pages, @Since(2) @Nullable String base) {}

    /** A page that is to be stored, and the range of the upload's buffer that holds its bytes. */
    private record Page(String path, long from, int length) {}

    public JobSpec spec(String token) {
        try {
            // Fetched before it is parsed, since the parser would report a lost connection as damage.
            return Codec.decode(Bytes.wrap(openCompressed(token, SPEC).readAllBytes()), JobSpec.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * The items of a phase whose fan-out is {@link FanOut.Listed}, buffered in the system's temporary folder if they
     * are large.
     */
    public Items items(String token, String phase) {
        try {
            return items(token, phase, SpillBuffer.temporary());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Reads the items into an empty buffer, which the result then owns. */
    public Items items(String token, String phase, SpillBuffer buffer) throws IOException {
        try (InputStream items = open(token, ITEMS + phase)) {
            items.transferTo(buffer);
        }
        return new Items(buffer, '\0');
    }

    /** The archive of a job's {@code files}, fetched as it is read. */
    public InputStream files(String token) throws IOException {
        return open(token, FILES);
    }

    /** The text of the job file. It is empty if a program of format 1 stored the job. */
    public Bytes source(String token) {
        try (InputStream text = open(token, SOURCE)) {
            return Bytes.wrap(text.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The token of the bundle with which a bundle's files were sent: its own, or that of its base. */
    public String sentWith(String token) {
        return Objects.requireNonNullElse(manifest(token).base(), token);
    }

    /** Where one of {@link Submission#uploads} is, if it was sent. */
    public Optional<FileSet> shipped(String token, String name) {
        return tree.read(path(token) + "/" + SHIPPED + name).map(node -> Codec.decode(node, FileSet.class));
    }

    /** Stores a submission for an action that gives it another holder. If the action fails, the upload is discarded. */
    public <T> T uploadFor(Submission submission, String token, Shipper shipper, Function<JobHeader.Bundle, T> action) {
        JobHeader.Bundle bundle = upload(submission, token);
        try {
            if (!submission.uploads().isEmpty()) {
                shipper.ship(submission, token).forEach((name, files) -> addShipped(token, name, files));
            }
            return action.apply(bundle);
        } catch (RuntimeException e) {
            discard(token);
            throw e;
        }
    }

    private void addShipped(String token, String name, FileSet files) {
        try {
            tree.commit(List.of(
                    Op.exists(holder(token, UPLOAD)),
                    Op.create(path(token) + "/" + SHIPPED + name, Codec.encode(files))));
        } catch (ConflictException e) {
            throw interrupted(e);
        }
    }

    /** Stores a submission, held by this session until another holder takes it over. */
    public JobHeader.Bundle upload(Submission submission, String token) {
        new ClusterFormat(tree).requireFeaturesOf(submission.spec());
        Map<String, Bytes> parts = new TreeMap<>();
        parts.put(SPEC, Codec.json(submission.spec()));
        parts.put(SOURCE, submission.source());
        Submission.Base base = submission.base();
        if (base == null) {
            parts.put(FILES, submission.files());
        }
        submission.items().forEach((phase, items) -> parts.put(ITEMS + phase, items));
        SpillBuffer compressed = SpillBuffer.temporary();
        try {
            Map<String, Integer> counts = new TreeMap<>();
            List<Page> pages = new ArrayList<>();
            for (Map.Entry<String, Bytes> part : parts.entrySet()) {
                List<Page> own = compress(path(token) + "/" + part.getKey(), part.getValue(), compressed);
                counts.put(part.getKey(), own.size());
                pages.addAll(own);
            }
            long bytes = OVERHEAD_BYTES + compressed.size() + (base == null ? 0 : base.bytes());
            Jobs.requireRoom(new Jobs(tree).ledger().value(), bytes);
            write(token, new Manifest(counts, base == null ? null : base.token()), pages, compressed);
            return new JobHeader.Bundle(token, bytes);
        } catch (IOException e) {
            throw FileErrors.refusal("cannot write a temporary file for the upload", e);
        } finally {
            compressed.discard();
        }
    }

    /** Compresses a part onto the end of a buffer. */
    private static List<Page> compress(String prefix, Bytes content, SpillBuffer compressed) throws IOException {
        long start = compressed.size();
        if (!content.isEmpty()) {
            try (OutputStream gzip = new GZIPOutputStream(compressed, GZIP_BUFFER_BYTES)) {
                gzip.write(content.array());
            }
        }
        List<Page> pages = new ArrayList<>();
        for (long from = start; from < compressed.size(); from += Pages.PAGE_BYTES) {
            pages.add(new Page(Pages.path(prefix, pages.size()), from, (int)
                    Math.min(Pages.PAGE_BYTES, compressed.size() - from)));
        }
        return pages;
    }

    private void write(String token, Manifest parts, List<Page> pages, SpillBuffer compressed) throws IOException {
        Bytes manifest = Codec.encode(parts);
        List<Op> batch = new ArrayList<>(List.of(
                Op.create(path(token), manifest),
                Op.create(holders(token)),
                Op.createEphemeral(holder(token, UPLOAD), Bytes.EMPTY)));
        if (parts.base() != null) {
            batch.add(hold(parts.base(), token));
        }
        int batchBytes = manifest.size();
        try {
            for (Page page : pages) {
                int pageBytes = page.length() + page.path().length() + 100;
                if (batchBytes + pageBytes > Pages.PAGE_BYTES * 3 / 2) {
                    tree.commit(batch);
                    batch = new ArrayList<>(List.of(Op.exists(holder(token, UPLOAD))));
                    batchBytes = 0;
                }
                batch.add(Op.create(page.path(), compressed.read(page.from(), page.length())));
                batchBytes += pageBytes;
            }
            tree.commit(batch);
        } catch (ConflictException e) {
            throw interrupted(e);
        } catch (IOException | UnreachableException e) {
            discard(token);
            throw e;
        }
    }

    /** Releases an upload that no job, schedule or request uses, so that the coordinator deletes it. */
    void discard(String token) {
        tree.deleteEventually(holder(token, UPLOAD));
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

    /** The operations that queue a bundle for deletion. They fail if the bundle has a holder. */
    public List<Op> drop(String token) {
        List<Op> operations = new ArrayList<>(List.of(Op.delete(holders(token)), DeletionQueue.mark(path(token))));
        tree.read(path(token))
                .flatMap(Bundles::baseIn)
                .filter(base -> tree.read(holder(base, token)).isPresent())
                .ifPresent(base -> operations.add(release(base, token)));
        return operations;
    }

    /** A damaged bundle must still be deleted. */
    private static Optional<String> baseIn(Node manifest) {
        try {
            return Optional.ofNullable(Codec.decode(manifest, Manifest.class).base());
        } catch (RuntimeException damaged) {
            return Optional.empty();
        }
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

    private InputStream open(String token, String part) throws IOException {
        Manifest manifest = manifest(token);
        if (manifest.base() != null && !manifest.pages().containsKey(part)) {
            return open(manifest.base(), part);
        }
        int pages = manifest.pages().getOrDefault(part, 0);
        return pages == 0
                ? InputStream.nullInputStream()
                : new GZIPInputStream(Pages.open(tree, path(token) + "/" + part, pages), GZIP_BUFFER_BYTES);
    }

    private InputStream openCompressed(String token, String part) {
        return Pages.open(
                tree, path(token) + "/" + part, manifest(token).pages().getOrDefault(part, 0));
    }

    private Manifest manifest(String token) {
        return Codec.decode(tree.read(path(token)).orElseThrow(DeletedException::new), Manifest.class);
    }

    public static String path(String token) {
        return Layout.BUNDLES + "/" + token;
    }

    private static String holders(String token) {
        return Layout.HOLDERS + "/" + token;
    }

    static String holder(String token, String holder) {
        return holders(token) + "/" + holder;
    }
}
