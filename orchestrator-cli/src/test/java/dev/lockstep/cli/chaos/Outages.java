package dev.lockstep.cli.chaos;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.cli.chaos.RunHistory.SessionEnd;
import dev.lockstep.cli.harness.Journal;
import dev.lockstep.cli.harness.Sandbox;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;

/**
 * Runs the faults that outlast a session, or a grace too, and notes where in the journal each session had ended. It holds
 * the victim's tasks that have a grace back from ending, so that one that is not killed in time overlaps with the next.
 */
final class Outages {
    /** Leaves time, after a session has ended, for servers to start again on a busy machine. */
    static final Duration GRACE = Duration.ofSeconds(20);

    /** Waits while its worker's file {@code held-NAME} is not empty, says so in {@code waiting}, and then runs its arguments. */
    static final String HOLD_SCRIPT = "hold.sh";

    private final Sandbox sandbox;
    private final Testbed testbed;
    private final Journal journal;
    private final Random random;
    private final List<SessionEnd> sessionEnds = new ArrayList<>();

    /** Puts {@link #HOLD_SCRIPT} beside the sandbox's job files. */
    Outages(Sandbox sandbox, Testbed testbed, Journal journal, Random random) {
        this.sandbox = sandbox;
        this.testbed = testbed;
        this.journal = journal;
        this.random = random;
        sandbox.write(HOLD_SCRIPT, """
                while [[ -s held-$LOCKSTEP_WORKER ]]; do echo "$LOCKSTEP_WORKER" >>waiting; sleep 0.2; done
                exec "$@"
                """);
    }

    List<SessionEnd> sessionEnds() {
        return sessionEnds;
    }

    /** Injects a fault and heals it. {@code inject} is given the workers that have a held task. */
    void run(Fault fault, Function<List<String>, Fault.ActiveFault> inject) {
        try {
            holdOnly(testbed.names());
            Fault.ActiveFault active = inject.apply(awaitWorkersWithHeldTasks());
            try {
                outlast(fault, fault.targetsAgent() ? List.of(active.victim()) : testbed.names());
            } finally {
                active.heal().run();
            }
            testbed.awaitAgents();
        } finally {
            holdOnly(List.of());
        }
    }

    private void outlast(Fault fault, List<String> victims) {
        holdOnly(victims);
        if (fault.targetsAgent()) {
            Sandbox.eventually("the end of the session of " + victims)
                    .until(() ->
                            testbed.operator().workers().stream().noneMatch(worker -> victims.contains(worker.name())));
        } else {
            // No server can be asked. An agent gives up its session when its lease ends, which is sooner than this.
            Uninterruptibles.sleepUninterruptibly(Testbed.SESSION);
        }
        int line = Math.toIntExact(journal.text().lines().count());
        victims.forEach(victim -> sessionEnds.add(new SessionEnd(victim, line)));

        if (fault.length() == Fault.Length.PAST_GRACE) {
            // The tasks are dead by then. A few of these returns race with the coordinator's withdrawal of their
            // offers.
            Uninterruptibles.sleepUninterruptibly(GRACE.plusMillis(random.nextLong(8_000)));
        } else {
            // In half of these, tasks are free to end during the outage, so that their results have to wait.
            holdOnly(random.nextBoolean() ? victims : List.of());
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(500 + random.nextLong(2_000)));
        }
    }

    /** The journal cannot tell, since a task that is past its hold still writes to it. */
    private List<String> awaitWorkersWithHeldTasks() {
        sandbox.write("waiting", "");
        return Sandbox.eventually("a held task")
                .until(() -> sandbox.read("waiting").lines().toList(), workers -> !workers.isEmpty());
    }

    private void holdOnly(List<String> workers) {
        for (String name : testbed.names()) {
            String text = workers.contains(name) ? "held" : "";
            // Writing empties the file first, which would let a task go.
            if (!sandbox.read("held-" + name).equals(text)) {
                sandbox.write("held-" + name, text);
            }
        }
    }
}
