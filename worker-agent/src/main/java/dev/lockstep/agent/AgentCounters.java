package dev.lockstep.agent;

import dev.lockstep.job.protocol.Outcome;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** What an agent has done since it started, over all its registrations. */
public final class AgentCounters {
    private final Map<Outcome.Kind, Long> ended = new ConcurrentHashMap<>();
    private final LongAdder barrierWaits = new LongAdder();
    private final LongAdder barrierMillis = new LongAdder();

    void onEnded(Outcome.Kind kind) {
        ended.merge(kind, 1L, Long::sum);
    }

    /** The worker had left a phase this long before it closed. */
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
