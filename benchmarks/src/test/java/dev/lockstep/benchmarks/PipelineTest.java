package dev.lockstep.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PipelineTest {
    private final Pipeline pipeline = Pipeline.Placement.SPREAD.of(9);
    private final List<String> journal = IntStream.range(0, pipeline.tasks())
            .mapToObj(task -> " s" + task / 9 + " " + task % 9)
            .flatMap(task -> Stream.of("start" + task, "end" + task))
            .collect(Collectors.toCollection(ArrayList::new));

    @Test
    void theBestTimeIsBoundByTheWorkOrByTheLongestPath() {
        assertThat(Pipeline.Placement.LATE.of(64).bestSeconds()).isCloseTo(3.2, within(1e-9));
        assertThat(Pipeline.Placement.LATE.of(8).bestSeconds()).isCloseTo(2.2, within(1e-9));
    }

    @Test
    void everyTaskMustRunOnce() {
        pipeline.check(journal);
        journal.addAll(List.of("start s2 8", "end s2 8"));
        assertRefused("more than once");
        journal.removeIf(line -> line.endsWith("s2 8"));
        assertRefused("s2 8 did not run");
    }

    @Test
    void aTaskMustWaitForItsItemsPreviousStage() {
        startFirst("s1 4");
        assertRefused("s1 4 started before");
    }

    @Test
    void tasksMustKeepWithinTheSlots() {
        IntStream.range(0, 8).forEach(item -> startFirst("s0 " + item));
        pipeline.check(journal);
        startFirst("s0 8");
        assertRefused("more than 8 tasks");
    }

    private void startFirst(String task) {
        journal.remove("start " + task);
        journal.add(0, "start " + task);
    }

    private void assertRefused(String message) {
        assertThatThrownBy(() -> pipeline.check(journal)).hasMessageContaining(message);
    }
}
