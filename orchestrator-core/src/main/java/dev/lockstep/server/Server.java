package dev.lockstep.server;

import java.util.Optional;

/** A running ZooKeeper server. */
public interface Server extends AutoCloseable {
    /** Where clients connect. */
    int port();

    /** Waits until it serves clients, which in an ensemble takes a quorum. False if it stopped first. */
    boolean awaitServing() throws InterruptedException;

    /** Waits until it has stopped, and says why, unless it was closed. */
    Optional<String> awaitStop() throws InterruptedException;

    @Override
    void close();
}
