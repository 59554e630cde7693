package dev.lockstep.store.tree;

import dev.lockstep.value.Bytes;

/** One operation of a transaction. */
public sealed interface Op {
    int ANY_VERSION = -1;

    String path();

    /** Creates a node, whose parent must exist. */
    record Create(String path, Bytes data, Mode mode) implements Op {}

    /** Replaces a node's data. */
    record Update(String path, Bytes data, int version) implements Op {}

    /** Deletes a node that has no children. */
    record Delete(String path, int version) implements Op {}

    /** Fails the transaction unless the node exists at this version. */
    record Check(String path, int version) implements Op {}

    /** How long a node lives, and whether a ten-digit sequence number is added to its name. */
    enum Mode {
        PERSISTENT,
        EPHEMERAL,
        PERSISTENT_SEQUENTIAL,
        EPHEMERAL_SEQUENTIAL,
        /** Removed by the server, a little after its last child. */
        CONTAINER
    }

    static Op create(String path) {
        return create(path, Bytes.EMPTY);
    }

    static Op create(String path, Bytes data) {
        return new Create(path, data, Mode.PERSISTENT);
    }

    static Op createEphemeral(String path, Bytes data) {
        return new Create(path, data, Mode.EPHEMERAL);
    }

    static Op update(String path, Bytes data) {
        return new Update(path, data, ANY_VERSION);
    }

    static Op delete(String path) {
        return new Delete(path, ANY_VERSION);
    }

    static Op exists(String path) {
        return new Check(path, ANY_VERSION);
    }
}
