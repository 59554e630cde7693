package dev.lockstep.daemon;

import com.google.common.util.concurrent.AbstractService;

/**
 * A service that only opens and closes something. Unlike Guava's {@code AbstractIdleService} it does so on the caller's
 * thread, so that an agent can still stop when its host has no room for another thread.
 */
final class ResourceService extends AbstractService {
    private final Runnable open;
    private final Runnable close;

    ResourceService(Runnable open, Runnable close) {
        this.open = open;
        this.close = close;
    }

    @Override
    protected void doStart() {
        open.run();
        notifyStarted();
    }

    @Override
    protected void doStop() {
        close.run();
        notifyStopped();
    }
}
