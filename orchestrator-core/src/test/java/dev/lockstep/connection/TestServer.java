package dev.lockstep.connection;

import java.nio.file.Path;

/** A ZooKeeper server in this process, on loopback. */
public interface TestServer extends AutoCloseable {
    /** Starts a server that admits those who have the key. */
    interface Starter {
        TestServer start(Path folder, int port, ClusterKey key);
    }

    /** Does what the session's timeout would, and returns once its ephemeral nodes are gone. */
    default void expire(long session) {
        throw new UnsupportedOperationException("only the stock server ends a session on demand");
    }

    /** Keeps the data. Closing it twice does no harm. */
    @Override
    void close();
}
