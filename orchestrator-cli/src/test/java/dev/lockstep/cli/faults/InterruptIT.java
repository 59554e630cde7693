package dev.lockstep.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Journal;
import dev.lockstep.cli.harness.Journal.Attempt;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class InterruptIT {
    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    @Test
    void ctrlCToTheProcessGroupKillsEvenAnOrphanThatIgnoresSignals() {
        Journal journal = new Journal(sandbox);
        sandbox.write("job.yaml", """
                phases: [{name: work, count: 2, kill_grace: 200ms, run: trap '' INT TERM; bash task.sh never}]
                """);
        Running run = sandbox.startProgram(
                Map.of(), List.of("setsid", Sandbox.LAUNCHER.toString(), "run", "job.yaml", "--slots=2"));
        Sandbox.eventually("both tasks and their orphans")
                .until(() -> journal.attempts("job-1").stream()
                                .mapToInt(attempt -> attempt.pids().size())
                                .sum()
                        == 4);

        Sandbox.signal(-run.pid(), "INT");

        assertThat(run.await().exits(1).err()).contains("job-1 cancelled");
        assertThat(journal.attempts("job-1")).hasSize(2).noneMatch(Attempt::isRunning);
    }
}
