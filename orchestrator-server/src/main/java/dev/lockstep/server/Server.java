package dev.lockstep.server;

/** A running ZooKeeper server. */
public interface Server extends AutoCloseable {
    /** Where clients connect. */
    int port();

    /** Waits until it serves clients, which in an ensemble takes a quorum. False if it stopped first. */
    boolean awaitServing() throws InterruptedException;

    /** Waits until it has stopped. True if it was closed; false if it failed, in which case it has logged why. */
    boolean awaitStop() throws InterruptedException;

    @Override
    void close();
}
