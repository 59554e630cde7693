package dev.lockstep.blobs;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** A place that keeps blobs. A blob is there whole or not at all. Safe for use by many threads and processes. */
public interface BlobStore {
    /** Takes the entries of a listing. */
    interface Visitor {
        void visit(BlobId blob, int length) throws IOException;
    }

    /** How messages name it. */
    String name();

    /** Throws {@link StoreFullException} if it is known that so many more bytes would not fit. */
    void requireRoom(long bytes) throws IOException;

    /** Returns once the blob would outlast a power cut. It replaces an earlier copy. */
    void put(SetId set, Blob blob) throws IOException;

    /** A blob from an offset on, if it is there. */
    Optional<OpenBlob> open(BlobId blob, int offset) throws IOException;

    /** Adds a blob that is here to another set, without sending it. Returns false if it is missing or damaged. */
    boolean link(BlobId blob, SetId to) throws IOException;

    /** Whether a blob is here and undamaged. A damaged one is deleted, so that listings show the loss. */
    boolean verify(BlobId blob) throws IOException;

    /** Visits the blobs in any order. */
    void list(Scope scope, Visitor visitor) throws IOException;

    List<Owner> owners() throws IOException;

    void delete(Scope scope) throws IOException;

    /**
     * A whole blob, if it is there. A transfer that breaks goes on where it stopped.
     *
     * @throws DamagedBlobException if it does not have its hash
     */
    default Optional<Blob> read(BlobId blob) throws IOException {
        return new ResumingRead(this, blob).run();
    }
}
