package dev.lockstep.worker;

import dev.lockstep.job.protocol.Outcome;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** Counts an agent's ended attempts and barrier waits since it started, across all its registrations. Thread-safe. */
public final class AgentCounters {
    private final Map<Outcome.Kind, Long> ended = new ConcurrentHashMap<>();
    private final LongAdder barrierWaits = new LongAdder();
    private final LongAdder barrierMillis = new LongAdder();

    void onEnded(Outcome.Kind kind) {
        ended.merge(kind, 1L, Long::sum);
    }

    /** Records the time between the worker's leaving a phase and the phase's closing. */
    void onBarrierWait(long millis) {
        barrierWaits.increment();
        barrierMillis.add(millis);
    }

    public Map<Outcome.Kind, Long> ended() {
        return Map.copyOf(ended);
    }

    public long barrierWaits() {
        return barrierWaits.sum();
    }

    public Duration barrierWaited() {
        return Duration.ofMillis(barrierMillis.sum());
    }
}
