package dev.lockstep.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Run more seeds with {@code -Dsimulation.seeds=100000}, or one, with its trace, with {@code -Dsimulation.seed=N}. */
class SimulationTest {
    private static final int SEEDS = Integer.getInteger("simulation.seeds", 1_000);

    @Test
    void keepsThePromisesOnEverySeed() {
        Long seed = Long.getLong("simulation.seed");
        if (seed != null) {
            replay(seed);
            return;
        }
        List<String> failures = LongStream.range(0, SEEDS)
                .parallel()
                .mapToObj(each -> failureOf(each, Sabotage.NONE))
                .flatMap(Optional::stream)
                .toList();

        assertThat(failures).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"NO_LEADER_FENCE, 5", "NO_WORKER_FENCE, 5", "NO_BARRIER_CHECK, 2"})
    void noticesWhenASafeguardIsTakenOut(Sabotage sabotage, int promise) {
        Stream<String> failures = LongStream.range(0, 1_000)
                .mapToObj(seed -> failureOf(seed, sabotage))
                .flatMap(Optional::stream);

        assertThat(failures.filter(failure -> failure.contains("promise " + promise + " is broken"))
                        .findFirst())
                .isPresent();
    }

    @Test
    void replaysASeedExactly() {
        for (long seed = 0; seed < 10; seed++) {
            assertThat(Simulation.run(seed, Sabotage.NONE))
                    .hasSizeGreaterThan(10)
                    .isEqualTo(Simulation.run(seed, Sabotage.NONE));
        }
    }

    private static Optional<String> failureOf(long seed, Sabotage sabotage) {
        try {
            Simulation.run(seed, sabotage);
            return Optional.empty();
        } catch (Simulation.Failure e) {
            return Optional.of(e.getMessage());
        }
    }

    private static void replay(long seed) {
        try {
            Simulation.run(seed, Sabotage.NONE).forEach(System.out::println);
        } catch (Simulation.Failure e) {
            e.trace.forEach(System.out::println);
            throw e;
        }
    }
}
