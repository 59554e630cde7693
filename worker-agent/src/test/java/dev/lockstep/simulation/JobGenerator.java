package dev.lockstep.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.spec.JobFile;
import dev.lockstep.store.Results;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Writes random job files that use every key that affects scheduling, and that a whole cluster can always run. */
final class JobGenerator {
    /** The tasks of a phase whose name starts so sometimes fail. */
    static final String FLAKY = "flaky";

    static final String GATE = "gate";
    static final String LOCK = "lock";

    private final World world;
    private final List<String> earlier = new ArrayList<>();

    private JobGenerator(World world) {
        this.world = world;
    }

    /** Two workers that differ in every way, and then as many more as the scenario has. */
    static List<WorkerInfo> workers(World world) {
        int usual = world.chance(0.02) ? 4 + world.random.nextInt(47) : 2 + world.random.nextInt(2);
        List<WorkerInfo> workers = new ArrayList<>(List.of(worker("a", 3, 2, "east"), worker("b", 2, 0, "west")));
        while (workers.size() < (world.scenario == Scenario.RANDOM ? usual : world.scenario.workers)) {
            workers.add(worker("w" + workers.size(), Math.max(1, world.scenario.slots), 0, "east"));
        }
        return workers;
    }

    private static WorkerInfo worker(String name, long slots, long gpus, String zone) {
        return WorkerInfo.of(
                name,
                "",
                name,
                null,
                Map.of("zone", zone),
                new Resources(new TreeMap<>(Map.of(Resources.SLOTS, slots, Resources.GPU, gpus))),
                false);
    }

    /** What a task writes, whichever attempt it is. Now and then that is too much to store with its result. */
    static String output(PhaseContext phase, int index) {
        boolean large = (phase.job().submittedAt() + 31L * phase.runId().firstOpening() + index) % 300 == 0;
        return (index % 3 == 2 ? "" : "task " + index + (large ? "x".repeat(Results.INLINE_OUTPUT_BYTES) : ""))
                + (phase.round() == 2 && index == 0 ? "\ndone\n" : "\n");
    }

    static Submission job(World world, String extraKeys) {
        String text = new JobGenerator(world).file(extraKeys);
        world.trace("job file: " + text);
        return parse(text);
    }

    static Submission parse(String text) {
        return JobFile.readDetached(new ByteArrayInputStream(text.getBytes(UTF_8)), "job.yaml", Map.of());
    }

    private String file(String extraKeys) {
        List<String> entries = new ArrayList<>();
        for (int count = 1 + world.random.nextInt(3); count > 0; count--) {
            entries.add(world.chance(0.15) ? loop() : phase(true));
        }
        return "{" + extraKeys + maybe(0.2, "priority: 1") + maybe(0.05, "timeout: 2s") + "phases: ["
                + String.join(", ", entries) + "]}";
    }

    private String loop() {
        String name = world.token("loop");
        String phases = phase(false) + (world.chance(0.5) ? ", " + phase(false) : "");
        String until = maybe(0.5, "until: " + earlier.get(earlier.size() - 1));
        return "{name: " + name + ", repeat: " + (2 + world.random.nextInt(3)) + ", " + until + "phases: [" + phases
                + "]}";
    }

    private String phase(boolean outsideLoop) {
        String name = world.token(world.chance(0.3) ? FLAKY : "phase");
        boolean gang = world.chance(0.2);
        String keys = (gang ? gang() : tasks())
                + (world.chance(0.1) ? "on_lost: fail, " : maybe(0.6, "retries: 2, retry_delay: 200ms"))
                + maybe(0.1, "gate: " + GATE)
                + maybe(0.2, "lock: " + LOCK)
                + maybe(0.05, "pause_before: true")
                + (outsideLoop && !earlier.isEmpty()
                        ? maybe(0.2, "when: " + world.oneOf(List.of("always", "failure")))
                        : "");
        earlier.add(name);
        return "{name: " + name + ", " + keys + "run: work}";
    }

    private String gang() {
        return "gang: true, "
                + (world.chance(0.2) ? "each_worker: true, " : "count: " + (1 + world.random.nextInt(5)) + ", ");
    }

    private String tasks() {
        String failure = maybe(0.2, "allow_failures: 1")
                + maybe(0.2, "fail_fast: false")
                + maybe(0.3, "parallel: " + (1 + world.random.nextInt(2)));
        if (world.chance(0.15)) {
            return "each_worker: true, " + maybe(0.5, "min_workers: 2") + failure;
        }
        if (!earlier.isEmpty() && world.chance(0.15)) {
            String partner = world.oneOf(earlier);
            return world.oneOf(List.of("count: 1", "items_from: " + partner, "items_from: " + world.oneOf(earlier)))
                    + ", same_worker_as: " + partner + ", " + failure;
        }
        String fanOut = !earlier.isEmpty() && world.chance(0.2)
                ? "items_from: " + world.oneOf(earlier)
                : "count: " + (world.chance(0.15) ? 40 : 1 + world.random.nextInt(6));
        String where = world.oneOf(List.of(
                "",
                "",
                "",
                "min_workers: 2, ",
                "labels: {zone: east}, ",
                "resources: {slots: 2}, ",
                "resources: {gpu: 1}, ",
                "per_worker: 1, "));
        return fanOut + ", " + where + maybe(0.05, "wait_timeout: 3s") + failure;
    }

    private String maybe(double probability, String key) {
        return world.chance(probability) ? key + ", " : "";
    }
}
