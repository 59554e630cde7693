package dev.lockstep.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.common.collect.Ordering;
import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Journal;
import dev.lockstep.cli.harness.Journal.Attempt;
import dev.lockstep.cli.harness.Operator;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.ThreeServers;
import dev.lockstep.client.JobState;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An ensemble loses one server, then two, then all. */
class ServerFaultsIT {
    private static final String JOB = """
            defaults: {labels: {for: %1$s}}
            phases:
              - {name: before, run: [bash, task.sh, 0]}
              - {name: work, run: [bash, task.sh, go-%1$s]}
              - {name: after, run: [bash, task.sh, 0]}
            """;

    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    private static final Journal JOURNAL = new Journal(CLUSTER);
    private static ThreeServers servers;
    private static Operator operator;

    @BeforeAll
    static void startEnsemble() {
        servers = new ThreeServers(CLUSTER);
        operator = new Operator(CLUSTER, servers.address());
    }

    @AfterAll
    static void disconnect() {
        operator.close();
    }

    @Test
    void zooKeepersLeaderIsKilledAndNoTaskIsDisturbed() {
        Running agent = launch("calm");
        Attempt held = hold("calm");

        servers.server(servers.leader()).kill();

        assertThat(release("calm")).containsExactly(held.number());
        assertThat(agent.stop().succeeds().err()).doesNotContain("registered again");
        servers.revive();
    }

    @Test
    void withoutAQuorumTasksLastAsLongAsTheirLeaseAndAllGoesOnWhenItIsBack() {
        Running patient = launch("patient", "--session-timeout=10m");
        Running hasty = launch("hasty", BesideASteadyAgent.SHORT_SESSION);
        Attempt kept = hold("patient");
        Attempt lost = hold("hasty");

        servers.server(1).kill();
        servers.server(2).kill();
        Sandbox.eventually("the end of the short lease").until(() -> !lost.isRunning());
        assertThat(kept.isRunning()).isTrue();
        servers.revive();

        assertThat(release("patient")).containsExactly(kept.number());
        assertThat(release("hasty")).contains(lost.number()).hasSizeGreaterThan(1);
        assertThat(patient.stop().succeeds().err()).contains("no task was disturbed");
        assertThat(hasty.stop().succeeds().err()).contains("registered again");
    }

    @Test
    void everythingIsKilledAndRestartedAndTheJobGoesOnWhereItWas() {
        Running agent = launch("phoenix", BesideASteadyAgent.SHORT_SESSION);
        Attempt lost = hold("phoenix");

        ThreeServers.IDS.forEach(id -> servers.server(id).kill());
        agent.kill();
        Running again = launch("phoenix", BesideASteadyAgent.SHORT_SESSION);
        Sandbox.eventually("the death of the task").until(() -> !lost.isRunning());
        servers.revive();

        assertThat(release("phoenix")).contains(lost.number()).hasSizeGreaterThan(1);
        again.stop().succeeds();
    }

    private static Running launch(String name, String... options) {
        return CLUSTER.launchAgent(
                name, Lists.asList("--label=for=" + name, options).toArray(String[]::new));
    }

    /** Runs a job on the agent of its name, into its second phase, where it waits. */
    private static Attempt hold(String job) {
        CLUSTER.agent(job).awaitText(" is ready");
        operator.submit(job, JOB.formatted(job));
        return Sandbox.eventually("the second phase")
                .until(() -> attemptsAtWork(job), held -> !held.isEmpty())
                .get(0);
    }

    /** Lets the job succeed, and returns the attempts that its second phase took. */
    private static List<Integer> release(String job) {
        CLUSTER.write("go-" + job, "");
        assertThat(operator.awaitEnd(job).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(JOURNAL.attempts(job))
                .extracting(attempt -> attempt.task().phase())
                .isSortedAccordingTo(Ordering.explicit("before", "work", "after"));
        return attemptsAtWork(job).stream().map(Attempt::number).toList();
    }

    private static List<Attempt> attemptsAtWork(String job) {
        return JOURNAL.attempts(job).stream()
                .filter(attempt -> attempt.task().phase().equals("work"))
                .toList();
    }
}
