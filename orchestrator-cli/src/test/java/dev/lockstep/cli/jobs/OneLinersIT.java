package dev.lockstep.cli.jobs;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.value.Text;
import java.io.IOException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tables in and out, logs with the progress, and a command on every worker. */
class OneLinersIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void start() throws Exception {
        CLUSTER.startAgents(coordinator("boss"), worker("a", 2), worker("b", 1), worker("c", 1));
        CLUSTER.command("drain", "c").succeeds();
    }

    @Test
    void aTableGoesInAndItsResultsComeOutAsOne() throws IOException {
        String longName = "n".repeat(300);
        CLUSTER.write(
                "sheet/in.csv",
                "Sample ID;Note\r\n=1+1;\"x,\"\"y\"\"\n-z\"\r\n" + longName + ";-5\r\n\"a\tb\";$(c);\r\n");
        String file = CLUSTER.write("sheet/sheet.yaml", """
                phases:
                  - {name: read, items_table: in.csv, run: 'echo "log of $note"'}
                  - {name: write, follows: read, run: 'printf %s "$note" > "$LOCKSTEP_OUTPUT"'}
                """).toString();

        assertThat(CLUSTER.command("validate", file).succeeds().out())
                .contains("The first row of read:\n  sample_id==1+1\n  note=x,");
        Result submitted = CLUSTER.command("submit", file, "--logs").succeeds();

        assertThat(submitted.lines()).hasSize(1);
        assertThat(submitted.err()).containsPattern("read\\[2] [ab] \\| log of \\$\\(c\\)\n");
        assertThat(CLUSTER.command("output", "sheet", "--with-item").succeeds().lines())
                .containsExactly("=1+1\tx,\"y\"", "=1+1\t-z", longName + "\t-5", Text.printable("a\tb") + "\t$(c)");
        assertThat(CLUSTER.command("output", "sheet", "--with-item", "-o", "csv")
                        .succeeds()
                        .lines())
                .containsExactly("item,line", "'=1+1,\"x,\"\"y\"\"\"", "'=1+1,'-z", longName + ",-5", "a\tb,$(c)");
        assertThat(CLUSTER.command("output", "sheet", "--with-item", "-o", "json")
                        .succeeds()
                        .json()
                        .at("/1/line")
                        .asText())
                .isEqualTo("-z");
        assertThat(CLUSTER.command("tasks", "sheet", "read", "-o", "csv")
                        .succeeds()
                        .out())
                .startsWith("phase,round,index,item,state,")
                .contains("\nread,0,0,'=1+1,succeeded,");
        assertThat(CLUSTER.command("jobs", "--name", "sheet", "-o", "csv")
                        .succeeds()
                        .lines()
                        .get(1))
                .contains(",sheet,succeeded,");
        assertThat(CLUSTER.command("history", "sheet", "-o", "csv")
                        .succeeds()
                        .lines()
                        .get(1))
                .endsWith(",6,0,0,0,,false,false");
        assertThat(CLUSTER.command("output", "sheet", "-o", "csv").exits(2).err())
                .contains("--with-item");
    }

    @Test
    void execNamesTheWorkersWhereItFailedOrDidNotRun() {
        Result result = CLUSTER.command(
                        "exec", "-j", "1", "--shell", "--", "echo -n $LOCKSTEP_WORKER;", "[ $LOCKSTEP_WORKER = b ]")
                .exits(1);

        assertThat(result.lines()).containsExactlyInAnyOrder("a | a", "b | b");
        assertThat(result.err()).contains("succeeded on 1 of ", "failed (exit 1): a\n", "left out (drained): c\n");
    }

    @Test
    void execPassesItsWordsOnAsText() {
        assertThat(CLUSTER.command("exec", "--", "printf", "%s\\n", "$(x) \"é😀\" {a: 1}", "-o")
                        .succeeds()
                        .lines())
                .hasSize(4)
                .contains("a | $(x) \"é😀\" {a: 1}", "b | -o");
        assertThat(CLUSTER.command("exec", "--label", "no=such", "--", "true")
                        .exits(2)
                        .err())
                .contains("no worker with these labels");
        assertThat(CLUSTER.command("exec", "--", "df -h").exits(2).err()).contains("--shell");
    }
}
