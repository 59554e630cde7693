package dev.lockstep.scheduler.state;

import dev.lockstep.job.state.Kept;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The coordinator's copy of the {@link Kept} records. Of the history it has only the names. */
public final class KeptRecords {
    private final NavigableSet<String> history = new TreeSet<>();
    private final Map<String, Kept.NameOutcomes> outcomes = new TreeMap<>();
    private final Map<String, Kept.Departure> departures = new TreeMap<>();
    private final NavigableSet<Kept.Departure> departuresByAge =
            new TreeSet<>(Comparator.comparingLong(Kept.Departure::at)
                    .thenComparing(departure -> departure.worker().name()));

    /** A copy that other threads may read, oldest first. */
    private @Nullable List<Kept.NameOutcomes> outcomesByAge;

    private boolean keeping;

    /** Whether the cluster's format has them. */
    public boolean isKeeping() {
        return keeping;
    }

    public void onKeeping() {
        keeping = true;
    }

    public void addHistory(String name) {
        history.add(name);
    }

    public void put(Kept record) {
        remove(record.key());
        if (record instanceof Kept.NameOutcomes ofName) {
            outcomes.put(ofName.name(), ofName);
        } else if (record instanceof Kept.Departure departure) {
            departures.put(departure.worker().name(), departure);
            departuresByAge.add(departure);
        } else {
            history.add(record.key().name());
        }
    }

    void remove(Kept.Key key) {
        switch (key.kind()) {
            case HISTORY -> history.remove(key.name());
            case OUTCOMES -> {
                outcomes.remove(key.name());
                outcomesByAge = null;
            }
            case DEPARTURE -> Optional.ofNullable(departures.remove(key.name())).ifPresent(departuresByAge::remove);
        }
    }

    public boolean has(Kept.Key key) {
        return switch (key.kind()) {
            case HISTORY -> history.contains(key.name());
            case OUTCOMES -> outcomes.containsKey(key.name());
            case DEPARTURE -> departures.containsKey(key.name());
        };
    }

    /** The names of the rows, oldest first. */
    public NavigableSet<String> history() {
        return Collections.unmodifiableNavigableSet(history);
    }

    public long historyBytes() {
        return (long) history.size() * Kept.HistoryRow.BYTES;
    }

    public Kept.NameOutcomes outcomesOf(String name) {
        return outcomes.getOrDefault(name, Kept.NameOutcomes.none(name));
    }

    /** The name whose last job ended longest ago is first. */
    public List<Kept.NameOutcomes> outcomes() {
        if (outcomesByAge == null) {
            outcomesByAge = outcomes.values().stream()
                    .sorted(Comparator.comparingLong(Kept.NameOutcomes::lastEndedAt))
                    .toList();
        }
        return outcomesByAge;
    }

    /** Oldest first. */
    public NavigableSet<Kept.Departure> departures() {
        return Collections.unmodifiableNavigableSet(departuresByAge);
    }
}
