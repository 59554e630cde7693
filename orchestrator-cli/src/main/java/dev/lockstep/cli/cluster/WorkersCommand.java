package dev.lockstep.cli.cluster;

import com.google.common.collect.Maps;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.Table;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.client.internal.Json;
import dev.lockstep.client.internal.WatchedValue;
import dev.lockstep.client.internal.WorkerView;
import dev.lockstep.store.Absences;
import dev.lockstep.store.ClusterFormat;
import dev.lockstep.value.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lockstep workers}. */
@Command(name = "workers", description = "List workers, and mark the coordinator.")
public final class WorkersCommand extends Subcommand {
    @Option(names = "--watch", description = "Print workers as they come and go; with -o json, an object a line.")
    private boolean watches;

    @Option(
            names = "--all",
            description = "Also list those that are silent, or left or were lost in the last day, with when and why.")
    private boolean all;

    /** A line of {@code --watch}. */
    record Event(Instant time, String event, String name, String address) {}

    @Override
    protected int execute() throws InterruptedException {
        try (Connection connection = Connection.toLive(options())) {
            if (watches) {
                watch(connection);
            } else {
                List<WorkerView> workers = all
                        ? connection.reads().allWorkers()
                        : connection.reads().workers();
                report(workers, () -> {
                    print(workers, new ClusterFormat(connection.tree()).read());
                    new Absences(connection.tree()).silent().forEach(this::noteSilent);
                });
            }
            return ExitCode.SUCCESS;
        }
    }

    private void print(List<WorkerView> workers, int clusterFormat) {
        boolean showsFormat = workers.stream().anyMatch(worker -> worker.format() != clusterFormat);
        List<String> headings =
                new ArrayList<>(List.of("NAME", "ADDRESS", "ROLE", "SLOTS", "RUNNING", "STATE", "LIMITS", "LABELS"));
        if (showsFormat) {
            headings.add("FORMAT");
        }
        Table table = new Table(headings.toArray(String[]::new));
        for (WorkerView worker : workers) {
            String labels = new TreeMap<>(worker.labels())
                    .entrySet().stream().map(Object::toString).collect(Collectors.joining(","));
            @Nullable
            Object[] cells = {
                worker.name(),
                worker.address(),
                worker.coordinator() ? "coordinator" : "worker",
                worker.reason() == null ? worker.slots() : null,
                worker.running(),
                state(worker),
                worker.limits(),
                labels.isEmpty() ? null : labels,
                worker.format()
            };
            table.add(Arrays.copyOf(cells, headings.size()));
        }
        table.printTo(terminal());
        if (showsFormat) {
            boolean allNewer = workers.stream().allMatch(worker -> worker.format() > clusterFormat);
            terminal()
                    .note("The cluster is in format " + clusterFormat
                            + (allNewer
                                    ? ", and every agent knows a newer one; to turn it on: "
                                            + options().hints().command("upgrade")
                                    : "."));
        }
    }

    private void noteSilent(Absences.Silent worker) {
        terminal()
                .note(Text.printable(worker.name() + " is silent, with " + Text.count(worker.tasks(), "task")
                        + "; if its host is dead: "
                        + options().hints().command("lost " + Text.shellWord(worker.name()))));
    }

    private static String state(WorkerView worker) {
        if (worker.reason() != null) {
            return StatusText.of(worker.presence())
                    + (worker.leftAt() == null ? "" : " at " + StatusText.time(worker.leftAt())) + ": "
                    + worker.reason();
        }
        if (worker.drained()) {
            return worker.running() > 0 ? "draining" : "drained";
        }
        return worker.trouble() == null ? "ready" : worker.trouble();
    }

    private void watch(Connection connection) throws InterruptedException {
        try (WatchedValue<Map<String, WorkerView>> workers = connection.reads().watchWorkers()) {
            connection.noteOutages(terminal()::note);
            printChanges(Map.of(), workers.latest(), "present");
            while (true) {
                Map<String, WorkerView> before = workers.latest();
                printChanges(before, workers.next(WatchedValue.FOREVER), "joined");
            }
        }
    }

    /** Both maps are keyed by registration, not by name, so a worker that restarts is shown to leave and to join. */
    private void printChanges(Map<String, WorkerView> before, Map<String, WorkerView> after, String newWorkerEvent) {
        Maps.difference(before, after).entriesOnlyOnLeft().values().forEach(worker -> printEvent("left", worker));
        after.forEach((registration, worker) -> {
            WorkerView earlier = before.get(registration);
            if (earlier == null) {
                printEvent(newWorkerEvent, worker);
            }
            if (worker.coordinator() && (earlier == null || !earlier.coordinator())) {
                printEvent("coordinator", worker);
            }
        });
    }

    private void printEvent(String kind, WorkerView worker) {
        Event event =
                new Event(Instant.ofEpochMilli(System.currentTimeMillis()), kind, worker.name(), worker.address());
        terminal()
                .println(
                        options().json()
                                ? Json.line(event)
                                : Text.printable("%s  %-11s  %s  %s"
                                        .formatted(
                                                StatusText.time(event.time()), kind, event.name(), event.address())));
    }
}
