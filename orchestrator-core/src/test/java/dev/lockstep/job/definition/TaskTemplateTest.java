package dev.lockstep.job.definition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.spec.JobFile;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Items;
import java.io.ByteArrayInputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TaskTemplateTest {
    private static final Command OWN_COMMAND = new Command.Script("last", List.of());

    /** Task 3 of the phase at the end of a chain whose first phase has these keys. */
    private static Task followerOf(String originKeys, Items items) {
        String file = """
                name: chain
                phases:
                  - {name: list, run: list}
                  - {name: first, %s}
                  - {name: second, follows: first, run: second}
                  - {name: beside, count: 9, matrix: {OTHER: [x]}, run: beside}
                  - {name: last, follows: second, run: last}
                """.formatted(originKeys);
        JobSpec job = JobFile.readDetached(new ByteArrayInputStream(file.getBytes(UTF_8)), "job.yaml", Map.of())
                .spec();
        return TaskTemplate.of(job, job.phase("last")).task(3, items);
    }

    @ParameterizedTest
    @ValueSource(strings = {"items: [a, b]", "items_from: list"})
    void aFollowerHasTheItemAndMatrixValuesOfItsChainsFirstPhase(String fanOut) {
        Task task = followerOf(fanOut + ", matrix: {K: [1, 2]}, run: first", Items.fromLines(Bytes.of("a\nb\n")));

        assertThat(task).isEqualTo(new Task(OWN_COMMAND, Map.of("K", "2"), Bytes.of("b"), "b K=2"));
    }

    @Test
    void aFollowerOfANamedTaskHasItsNameAndVariablesButNotItsCommand() {
        Task task = followerOf(
                "tasks: [{name: a, run: a}, {name: b, run: b}, {name: c, run: c}, {name: d, run: d, env: {V: 4}}]",
                Items.NONE);

        assertThat(task).isEqualTo(new Task(OWN_COMMAND, Map.of("V", "4"), null, "d"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"count: 4", "each_worker: true"})
    void aFollowerOfTasksWithoutItemsHasNone(String fanOut) {
        assertThat(followerOf(fanOut + ", run: first", Items.NONE))
                .isEqualTo(new Task(OWN_COMMAND, Map.of(), null, null));
    }
}
