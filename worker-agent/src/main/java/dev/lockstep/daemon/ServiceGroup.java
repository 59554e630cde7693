package dev.lockstep.daemon;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.Service;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts services one after another, and stops them in reverse. If one fails, the others are stopped and the group ends
 * with that failure. Guava's {@code ServiceManager} is not used because it starts and stops all services at once.
 */
final class ServiceGroup {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceGroup.class);

    private final List<Entry> entries = new ArrayList<>();
    private final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();
    private final CompletableFuture<Optional<Throwable>> ended = new CompletableFuture<>();

    private record Entry(Service service, Duration stopTimeout) {}

    /** Adds a service that is waited for however long it takes to stop. */
    void add(Service service) {
        add(service, ChronoUnit.FOREVER.getDuration());
    }

    /** Adds a service that is left behind if it has not stopped within the timeout. */
    void add(Service service, Duration stopTimeout) {
        entries.add(new Entry(service, stopTimeout));
        service.addListener(
                new Service.Listener() {
                    @Override
                    public void failed(Service.State from, Throwable failure) {
                        firstFailure.compareAndSet(null, failure);
                        stop();
                    }
                },
                MoreExecutors.directExecutor());
    }

    /** Returns when all services run. If one fails first, this stops the others and throws the failure. */
    void start() {
        try {
            entries.forEach(entry -> entry.service().startAsync().awaitRunning());
        } catch (IllegalStateException notRunning) {
            stop();
            throw unchecked(ended.join().orElse(notRunning));
        }
    }

    /** Stops each service after the one that was added after it. Any thread may call it, any number of times. */
    void stop() {
        for (Entry entry : Lists.reverse(entries)) {
            Service service = entry.service();
            try {
                service.stopAsync().awaitTerminated(entry.stopTimeout());
            } catch (IllegalStateException failed) {
                firstFailure.compareAndSet(null, service.failureCause());
            } catch (TimeoutException e) {
                LOG.debug("no longer waiting for {}", service, e);
            }
        }
        ended.complete(Optional.ofNullable(firstFailure.get()));
    }

    /** Completes when the services have stopped, with the first failure if there was one. */
    CompletableFuture<Optional<Throwable>> ended() {
        return ended;
    }

    /** Throws a service's failure as it is if it is unchecked, and otherwise returns it wrapped. */
    static RuntimeException unchecked(Throwable failure) {
        Throwables.throwIfUnchecked(failure);
        return new IllegalStateException(failure);
    }
}
