package dev.lockstep.simulation;

import com.google.common.hash.Hashing;
import dev.lockstep.value.Limits;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The size of a simulated cluster, and the job that it is given beside the random ones. */
enum Scenario {
    /** Random jobs only, on 2 or 3 workers and now and then on up to 50. */
    RANDOM(0, 0, false, () -> null),
    MOST_PHASES(
            3,
            2,
            false,
            () -> "{name: %s-first, allow_failures: 1, run: x}, ".formatted(JobGenerator.FLAKY)
                    + each(
                            Limits.PHASES - 1,
                            n -> "{name: " + longName(n) + ", count: " + (n % 100 == 0 ? 1 : 0) + ", run: x}")),
    MOST_TASKS(
            50, 2, true, () -> "{name: " + JobGenerator.FLAKY + ", count: " + Limits.TASKS + ", retries: 9, run: x}"),
    LARGEST_GANG(50, 21, false, () -> "{name: all, gang: true, count: " + Limits.GANG_MEMBERS + ", run: x}"),
    LARGE_INVITATIONS(
            50,
            2,
            false,
            () -> each(600, n -> "{name: " + longName(n) + ", count: 0, run: x}")
                    + ", {name: all, each_worker: true, run: x, inputs: [" + each(600, Scenario::longName) + "]}"),
    WIDEST_GRAPH(
            3,
            2,
            false,
            () -> each(
                            Limits.OPEN_PHASES + 100,
                            n -> "{name: " + longName(n) + ", needs: [], count: " + (n % 10 == 0 ? 1 : 0) + ", gate: "
                                    + JobGenerator.GATE + ", run: x}")
                    + ", {name: " + JobGenerator.FLAKY + ", count: 20, run: x}"),
    EMPTY_ROUNDS(3, 2, true, () -> "{name: spin, repeat: 10000000, phases: [{name: none, count: 0, run: x}]}");

    final int workers;
    final int slots;
    /** Whether its job would outlast the simulation, and so is cancelled once all others have ended. */
    final boolean endless;

    private final Supplier<String> phases;

    Scenario(int workers, int slots, boolean endless, Supplier<String> phases) {
        this.workers = workers;
        this.slots = slots;
        this.endless = endless;
        this.phases = phases;
    }

    Optional<String> jobFile() {
        return Optional.ofNullable(phases.get()).map(list -> "{priority: -1, phases: [" + list + "]}");
    }

    private static String each(int count, IntFunction<String> entry) {
        return IntStream.range(0, count).mapToObj(entry).collect(Collectors.joining(", "));
    }

    /** As long as a name may be, and hard to compress. */
    private static String longName(int number) {
        return "p" + Hashing.sha512().hashInt(number).toString().substring(1);
    }
}
