package dev.lockstep.events;

import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The time for which one agent was the coordinator.
 *
 * @param id names its files: its start in 14 digits, a dash, and some letters and digits
 */
public record Term(String id, String coordinator, long startedAt) {
    public static Term starting(String coordinator, long now) {
        return new Term(
                String.format(
                        Locale.ROOT,
                        "%014d-%08x",
                        now,
                        ThreadLocalRandom.current().nextInt()),
                coordinator,
                now);
    }
}
