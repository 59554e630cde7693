package dev.lockstep.daemon.http;

import dev.lockstep.job.protocol.Outcome;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** An agent's metrics in Prometheus's format. Only this class uses Micrometer, which so loads at the first scrape. */
final class MetricsPage {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private AgentMetrics now;

    MetricsPage(AgentMetrics first) {
        now = first;
        gauge(
                "healthy",
                "1 if it is registered and can run tasks",
                () -> now.ailment().isEmpty() ? 1 : 0);
        gauge("slots", "Its slots", () -> now.slots());
        gauge("slots.used", "Slots that running tasks hold", () -> now.slotsInUse());
        gauge("tasks.queued", "Tasks waiting for a worker, on the coordinator", () -> now.queuedTasks());
        gauge("leader", "1 if it is the coordinator", () -> now.leader() ? 1 : 0);
        gauge(
                "coordinator.stalled.seconds",
                "How long it has completed no turn, if it coordinates or keeps failing to",
                () -> now.stalledFor().toMillis() / 1000.0);
        gauge("store.bytes", "What jobs take in ZooKeeper, on the coordinator", () -> now.storeBytes());
        gauge(
                "lease.remaining.seconds",
                "How long its tasks may live without news from ZooKeeper",
                () -> Math.max(0, now.leaseRemaining().toMillis() / 1000.0));
        for (Outcome.Kind kind : Outcome.Kind.values()) {
            FunctionCounter.builder(
                            "lockstep.tasks", this, page -> page.now.ended().getOrDefault(kind, 0L))
                    .tag("outcome", kind.name().toLowerCase(Locale.ROOT))
                    .description("Attempts that ended here")
                    .register(registry);
        }
        FunctionTimer.builder(
                        "lockstep.barrier.wait",
                        this,
                        page -> page.now.barrierWaits(),
                        page -> (double) page.now.barrierWaited().toNanos(),
                        TimeUnit.NANOSECONDS)
                .description("Time spent waiting at phases' barriers")
                .register(registry);
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder("lockstep." + name, value).description(description).register(registry);
    }

    synchronized String render(AgentMetrics metrics) {
        now = metrics;
        return registry.scrape();
    }
}
