package dev.lockstep.coordinator;

import dev.lockstep.job.protocol.MailboxOwner;
import dev.lockstep.job.state.Kept;
import dev.lockstep.scheduler.state.KeptRecords;
import dev.lockstep.store.KeptStore;
import dev.lockstep.store.tree.Tree;
import java.util.List;

/** Reads the {@link Kept} records, once: nobody else writes them. */
record KeptLoader(Tree tree) {
    void load(KeptRecords into) {
        KeptStore store = new KeptStore(tree);
        if (into.isKeeping() || !store.exists()) {
            return;
        }
        into.onKeeping();
        store.names(Kept.Kind.HISTORY).stream()
                .filter(name -> name.matches("[0-9]{14,18}-[0-9]+"))
                .forEach(into::addHistory);
        List<String> names = store.names(Kept.Kind.OUTCOMES);
        List<String> workers = store.names(Kept.Kind.DEPARTURE);
        // These stand in for records that are damaged, which then expire.
        names.forEach(name -> into.put(Kept.NameOutcomes.none(name)));
        workers.forEach(name -> into.put(new Kept.Departure(MailboxOwner.UNNAMED.withName(name), 0)));
        store.read(Kept.Kind.OUTCOMES, names, Kept.NameOutcomes.class).forEach(into::put);
        store.read(Kept.Kind.DEPARTURE, workers, Kept.Departure.class).forEach(into::put);
    }
}
