package dev.lockstep.job.definition;

import java.util.HashMap;
import java.util.Map;

/** Amounts by name: slots, memory in bytes, a number of GPUs, or anything that agents declare. */
public record Resources(Map<String, Long> amounts) {
    public static final String SLOTS = "slots";
    public static final String MEMORY = "memory";
    public static final String GPU = "gpu";

    public static final Resources ONE_SLOT = new Resources(Map.of(SLOTS, 1L));

    public long amount(String name) {
        return amounts.getOrDefault(name, 0L);
    }

    public int slots() {
        return (int) amount(SLOTS);
    }

    public Resources withSlots(int slots) {
        Map<String, Long> changed = new HashMap<>(amounts);
        changed.put(SLOTS, (long) slots);
        return new Resources(changed);
    }

    /** Whether this is at least {@code need} in every resource. */
    public boolean covers(Resources need) {
        for (Map.Entry<String, Long> needed : need.amounts.entrySet()) {
            if (amount(needed.getKey()) < needed.getValue()) {
                return false;
            }
        }
        return true;
    }

    /** What is left after {@code tasks} have each taken {@code need}. Amounts may be negative. */
    public Resources minus(Resources need, int tasks) {
        Map<String, Long> left = new HashMap<>(amounts);
        need.amounts.forEach((name, amount) -> left.merge(name, -amount * tasks, Long::sum));
        return new Resources(left);
    }
}
