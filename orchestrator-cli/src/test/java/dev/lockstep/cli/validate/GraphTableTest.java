package dev.lockstep.cli.validate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.cli.common.Terminal;
import dev.lockstep.spec.JobFile;
import dev.lockstep.spec.Plan;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GraphTableTest {
    @Test
    void drawsADiamondWithACondition() {
        assertThat(draw("""
                - {name: top}
                - {name: left}
                - {name: right, needs: top, if: {top: go}}
                - {name: bottom}
                """)).isEqualTo("""
                GRAPH  PHASE   STARTS
                *      top     at once
                ├─*    left    after top
                * │    right   after top; if top has the line 'go'
                *─┘    bottom  after left and right
                """);
    }

    @Test
    void drawsFollowersAndALoopBesideThem() {
        assertThat(draw("""
                - {name: index}
                - {name: trim, needs: []}
                - {name: align, follows: trim, inputs: index}
                - name: tune
                  needs: index
                  repeat: 3
                  phases: [{name: left}, {name: right, needs: []}, {name: check}]
                - {name: alert, needs: index, if: align}
                - {name: report}
                """)).isEqualTo("""
                GRAPH      PHASE        STARTS
                *          index        at once
                │ *        trim         at once
                ├─*        align        after index; item by item after trim
                ├─│─*      tune (loop)  after index
                │ │ │ *      left       with each round
                │ │ │ │ *    right      with each round
                │ │ │ *─┘    check      after left and right
                *─┘ │      alert        after index and align; if align has output
                *───┘      report       after tune and alert
                """);
    }

    @Test
    void aPhaseIsDirectlyUnderAnotherOnlyIfItDependsOnIt() {
        assertThat(draw("[{name: a}, {name: b, follows: a}, {name: c, needs: []}]"))
                .isEqualTo("""
                GRAPH  PHASE  STARTS
                *      a      at once
                *      b      item by item after a
                  *    c      at once
                """);
    }

    @Test
    void phasesWithTheSamePlaceShareARow() {
        assertThat(draw("- name: root\n" + repeated(1_000, "- {name: p%d, needs: root}\n") + "- name: all"))
                .isEqualTo("""
                GRAPH  PHASE                     STARTS
                *      root                      at once
                *      p0 … p999 (1,000 phases)  after root
                *      all                       after p0, p1, p2 and 997 others
                """);
    }

    @Test
    void aGraphThatIsTooWideGetsOnlyWords() {
        String pairs = repeated(13, "- {name: a%1$d, needs: []}\n- {name: b%1$d, follows: a%1$d}\n");

        assertThat(draw(pairs + "- name: all"))
                .startsWith("PHASE  STARTS\na0     at once\nb0     item by item after a0\n")
                .endsWith("all    after b0, b1, b2 and 10 others\n");
    }

    @Test
    void theJsonHasEachPhasesOrderAndAFollowersTasks() {
        JsonNode json = new ObjectMapper().valueToTree(PlanView.of(plan("""
                - {name: a, range: 1-3}
                - {name: b, follows: a, if: {a: go}}
                - {name: loop, repeat: 2, phases: [{name: c}, {name: d}]}
                """), Instant.EPOCH));

        assertThat(json.findValues("needs"))
                .map(JsonNode::toString)
                .containsExactly("[]", "[\"a\"]", "[]", "[\"c\"]", "[\"b\"]");
        assertThat(json.at("/phases/1/follows").asText()).isEqualTo("a");
        assertThat(json.at("/phases/1/tasks").asInt()).isEqualTo(3);
        assertThat(json.at("/phases/1/if")).hasToString("{\"phase\":\"a\",\"line\":\"go\"}");
    }

    private static String repeated(int times, String format) {
        return IntStream.range(0, times).mapToObj(format::formatted).collect(Collectors.joining());
    }

    private static Plan plan(String phases) {
        byte[] yaml = ("defaults: {run: x}\nphases:\n" + phases.indent(2)).getBytes(UTF_8);
        return JobFile.plan(new ByteArrayInputStream(yaml), "job.yaml", Path.of("/"), Map.of());
    }

    private static String draw(String phases) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        GraphTable.of(plan(phases).submission().spec()).printTo(new Terminal(out, out));
        return out.toString(UTF_8);
    }
}
