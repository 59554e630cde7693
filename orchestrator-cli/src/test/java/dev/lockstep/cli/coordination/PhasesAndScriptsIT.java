package dev.lockstep.cli.coordination;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Running;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PhasesAndScriptsIT {
    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    @BeforeAll
    static void startCluster() {
        CLUSTER.startZooKeeper();
        CLUSTER.startAgent("one", "--slots", "2");
    }

    @Test
    void aPhasePassesItsGateAndThenQueuesForItsLockWithScripts() {
        Running closer = CLUSTER.start("gate", "close", "eu/west", "--", "bash", "-c", stayUntil("open"));
        Running before =
                CLUSTER.start("lock", "db/main", "--", "bash", "-c", stayUntil("free") + "; echo before >> turns");
        closer.awaitText("inside");
        before.awaitText("inside");
        String job = CLUSTER.submit("migrate", """
                phases:
                  - name: alter
                    gate: eu/west
                    lock: db/main
                    count: 2
                    parallel: 1
                    run: echo phase >> turns
                """);

        awaitWaitingFor(job, "eu/west");
        CLUSTER.write("open", "");
        awaitWaitingFor(job, "db/main");
        Running after = CLUSTER.start("lock", "db/main", "--", "bash", "-c", "echo after >> turns");
        after.awaitText("waiting for lock");
        CLUSTER.write("free", "");

        after.await().succeeds();
        assertThat(CLUSTER.read("turns").lines()).containsExactly("before", "phase", "phase", "after");
    }

    @Test
    void aRunningTaskSeesTheConfigChangeAndItsPhaseHoldsTheLockUntilItIsCancelled() {
        CLUSTER.run("config", "set", "rate", "1").succeeds();
        String job = CLUSTER.submit("follow", """
                phases:
                  - name: poll
                    lock: feed
                    run: |
                      cp "$LOCKSTEP_CONFIG/rate" at-start
                      lockstep config set rate 'é 2'
                      until [ "$(< "$LOCKSTEP_CONFIG/rate")" = 'é 2' ]; do sleep 0.05; done
                      lockstep config delete rate
                      while [ -e "$LOCKSTEP_CONFIG/rate" ]; do sleep 0.05; done
                      exec flock feed bash -c 'touch followed; sleep 600'
                """);
        CLUSTER.awaitFile("followed");
        assertThat(CLUSTER.read("at-start")).isEqualTo("1");

        Running next = CLUSTER.start("lock", "feed", "--", "flock", "--nonblock", "feed", "true");
        assertThat(next.awaitText("waiting for lock").err()).contains("poll", job);
        CLUSTER.run("cancel", job).succeeds();

        next.await().succeeds();
    }

    private static String stayUntil(String file) {
        return "echo inside; until [ -e " + file + " ]; do sleep 0.05; done";
    }

    private static void awaitWaitingFor(String job, String what) {
        CLUSTER.awaitStatus(job, status -> status.path("waiting_for").asText().contains(what));
    }
}
