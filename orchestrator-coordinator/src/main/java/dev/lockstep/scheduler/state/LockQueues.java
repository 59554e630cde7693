package dev.lockstep.scheduler.state;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import dev.lockstep.job.protocol.PhaseId;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Who holds and who waits for each lock. */
public final class LockQueues {
    private final ListMultimap<String, Ticket> queues =
            MultimapBuilder.treeKeys().arrayListValues().build();

    /**
     * A place in a lock's queue.
     *
     * @param phase null if it is a script's
     */
    public record Ticket(String lock, @Nullable PhaseId phase, long number) {}

    /** The holder first. */
    public List<Ticket> of(String lock) {
        return Collections.unmodifiableList(queues.get(lock));
    }

    public Collection<Ticket> all() {
        return Collections.unmodifiableCollection(queues.values());
    }

    void replaceAll(List<Ticket> oldestFirst) {
        queues.clear();
        oldestFirst.forEach(ticket -> queues.put(ticket.lock(), ticket));
    }

    void remove(Ticket ticket) {
        queues.remove(ticket.lock(), ticket);
    }
}
