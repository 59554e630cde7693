package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Absence;
import dev.lockstep.job.protocol.MailboxOwner;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.value.Versioned;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GraceTest {
    private final SchedulerFixture cluster = new SchedulerFixture();
    private long job;
    private WorkerInfo silent;

    @BeforeEach
    void loseAWorkerWhoseTaskHasAGrace() {
        cluster.join("a", 1);
        job = cluster.submit("{name: work, count: 2, parallel: 1, run: x}");
        Offer offer = cluster.offers(job).get(0);
        Offer claimed = offer.claimed(offer.tasks(), new Offer.Claim(cluster.now, 0, 0, Duration.ofMinutes(10)));
        cluster.state.onInFlight(offer.id().phase()).putOffer(new Versioned<>(claimed, 1));
        cluster.join("b", 1);
        silent = cluster.state.workers().named("a").orElseThrow();
        cluster.lose("a");
    }

    private List<String> workersWithOffers() {
        return cluster.offers(job).stream().map(Offer::worker).toList();
    }

    @Test
    void itsPlaceIsHeldUntilTheGraceEnds() {
        assertThat(cluster.waitingFor(job))
                .isEqualTo("worker a is silent; unless it returns, its task will move by 2027-03-01T00:10:02Z."
                        + " If its host is dead, continue with: lockstep lost a");

        cluster.pass(Duration.ofMinutes(10));
        assertThat(workersWithOffers()).containsExactly("a");

        cluster.pass(Duration.ofSeconds(2));
        assertThat(workersWithOffers()).containsExactly("b");
        assertThat(cluster.waitingFor(job)).isNull();
        assertThat(cluster.run(job, "work").silences()).isEmpty();
    }

    @Test
    void aJumpOfTheWallClockDoesNotEndTheWait() {
        cluster.now += Duration.ofDays(30).toMillis();
        cluster.decide();

        assertThat(workersWithOffers()).containsExactly("a");
    }

    @Test
    void aWorkerThatReturnsAndGoesAgainIsWaitedForAnew() {
        cluster.pass(Duration.ofMinutes(9));
        cluster.state.onWorkers().putAbsence(new Absence(silent.registration(), 1, MailboxOwner.UNNAMED));
        cluster.decide();
        cluster.pass(Duration.ofMinutes(9));

        assertThat(workersWithOffers()).containsExactly("a");
    }

    @Test
    void aReturnEndsTheSilence() {
        cluster.state.onWorkers().put("a", silent);
        cluster.pass(Duration.ofHours(1));

        assertThat(workersWithOffers()).containsExactly("a");
        assertThat(cluster.waitingFor(job)).isNull();
    }

    @Test
    void aWorkerThatIsDeclaredDeadIsNotWaitedFor() {
        cluster.state
                .onWorkers()
                .putAbsence(new Absence(
                        silent.registration(), 1, MailboxOwner.UNNAMED.withEnd(MailboxOwner.End.DECLARED_LOST)));
        cluster.decide();

        assertThat(workersWithOffers()).containsExactly("b");
    }

    @Test
    void aCancelWaitsTooAndSaysSo() {
        cluster.ask(new Request.Cancel(job));
        assertThat(cluster.waitingFor(job)).contains("its task will count as lost by");

        cluster.pass(Duration.ofMinutes(11));
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.CANCELLED);
    }
}
