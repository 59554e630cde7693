package dev.lockstep.connection;

import dev.lockstep.store.tree.Tree;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Records each event, as "CREATED /jobs/1" or "reconnected". */
public final class RecordingWatcher implements Tree.Watcher {
    private final List<String> events = new CopyOnWriteArrayList<>();

    @Override
    public void onChange(String path, Tree.Change change) {
        events.add(change + " " + path);
    }

    @Override
    public void onReconnected() {
        events.add("reconnected");
    }

    public List<String> events() {
        return List.copyOf(events);
    }
}
