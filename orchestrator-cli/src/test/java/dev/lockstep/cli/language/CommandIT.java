package dev.lockstep.cli.language;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.JobState;
import dev.lockstep.client.TaskStatus;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Which interpreter runs a task's script, and what happens to the processes and files that the task leaves. */
class CommandIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void startAgents() throws Exception {
        CLUSTER.startAgents(coordinator("chief"), worker("a", 1));
    }

    @Test
    void aLateWriterFinishesBeforeTheOutcomeIsTaken() {
        TestJob job = CLUSTER.submit("late", """
            phases:
              - name: write
                linger: 1m
                run: seq 1000 > >(sleep 0.4; wc -c >> "$LOCKSTEP_OUTPUT")
            """).succeeds();

        assertThat(job.output("write")).map(String::strip).containsExactly("3893");
        assertThat(job.command("logs").succeeds().out()).isEmpty();
    }

    @Test
    void stoppedProcessesAreNamedAndTheCommandKeepsItsExitCode() {
        TestJob job = CLUSTER.submit("left", """
            defaults:
              run: printf unfinished; sleep 1000 &
            phases:
              - {name: brief, linger: 200ms}
              - {name: timed, linger: 1h, timeout: 2s}
            """).succeeds();

        assertThat(job.command("logs").succeeds().out())
                .contains(
                        "unfinished\n",
                        "lockstep: the command left processes running, which were stopped after a linger of ",
                        "stopped at its timeout: sleep (pid ");
        assertThat(job.command("status").succeeds().out()).contains("left processes running");
    }

    @Test
    void aCancelDoesNotWaitForTheLinger() {
        TestJob job = CLUSTER.submit("cancelled", """
            phases:
              - name: wait
                linger: 1h
                run: (while kill -0 $$; do sleep 0.01; done; echo $BASHPID > pid; exec sleep 1000) &
            """).awaitLines("pid", 1);

        job.command("cancel").succeeds();

        job.endsAs(JobState.CANCELLED);
        assertThat(Sandbox.isRunning(Long.parseLong(job.lines("pid").get(0)))).isFalse();
    }

    @Test
    void aFileBesideTheOutputReachesNoLaterTask() {
        TestJob job = CLUSTER.submit("stale", """
            phases:
              - name: dies
                allow_failures: 1
                run: echo stale >> "$LOCKSTEP_OUTPUT.tmp"; exit 1
              - name: later
                run: echo fresh >> "$LOCKSTEP_OUTPUT.tmp"; mv "$LOCKSTEP_OUTPUT.tmp" "$LOCKSTEP_OUTPUT"
            """).succeeds();

        assertThat(job.output("later")).containsExactly("fresh");
    }

    @Test
    void interpretersAreFoundOnTheJobsPathAndThenOnTheAgents() {
        Path own = CLUSTER.write("path/tools/perl", "#!/bin/sh\necho own perl >> \"$LOCKSTEP_OUTPUT\"\n");
        assertThat(own.toFile().setExecutable(true)).isTrue();
        TestJob job = CLUSTER.submit("path", """
            env: {PATH: "tools:$PATH"}
            defaults:
              run: echo "${PATH#*tools}" >> "$LOCKSTEP_OUTPUT"
            phases:
              - {name: plain}
              - {name: named, shell: sh -e}
              - {name: own, shell: perl}
            """).succeeds();

        assertThat(job.output("plain")).containsExactly(":$PATH");
        assertThat(job.output("named")).containsExactly(":$PATH");
        assertThat(job.output("own")).containsExactly("own perl");
    }

    @Test
    void theFirstLinePicksTheInterpreterUnlessShellDoes() {
        TestJob job = CLUSTER.submit("first", """
            defaults: {allow_failures: 1}
            phases:
              - name: awk
                run: |
                  #!/usr/bin/env -S awk -v 'n=6 times' -f
                  BEGIN { print n * 7 >> ENVIRON["LOCKSTEP_OUTPUT"] }
              - name: strict
                run: "#!/bin/sh\\nfalse | true\\ntrue"
              - name: explicit
                shell: sh
                run: "#!/no/such\\necho sh >> $LOCKSTEP_OUTPUT"
              - name: missing
                run: "#!/usr/bin/env no-such-language\\r\\ntrue"
            """).succeeds();

        assertThat(job.output("awk")).containsExactly("42");
        assertThat(job.tasks("strict")).map(TaskStatus::reason).containsExactly("exit 1");
        assertThat(job.output("explicit")).containsExactly("sh");
        assertThat(job.tasks("missing")).map(TaskStatus::reason).containsExactly("no-such-language: command not found");
    }
}
