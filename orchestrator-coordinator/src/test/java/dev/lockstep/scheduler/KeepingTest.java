package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.Kept;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.scheduler.maintenance.Keeping;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.value.Versioned;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class KeepingTest {
    private static final String EMPTY = "{name: p, count: 0, run: x}";

    private static SchedulerFixture cluster(Retention retention) {
        SchedulerFixture cluster = new SchedulerFixture(retention);
        cluster.state.kept().onKeeping();
        return cluster;
    }

    @Test
    void aDeletedJobLeavesARowThatCountsTowardsTheBudgetFor90Days() {
        SchedulerFixture cluster = cluster(Retention.DEFAULT);
        cluster.ask(new Request.Delete(cluster.submit(EMPTY)));

        assertThat(cluster.state.storedBytes()).isEqualTo(Kept.HistoryRow.BYTES);
        cluster.pass(Duration.ofDays(89));
        assertThat(cluster.state.kept().history()).hasSize(1);
        assertThat(cluster.state.kept().outcomesOf("job").succeeded()).isOne();
        cluster.pass(Duration.ofDays(2));
        assertThat(cluster.state.kept().history()).isEmpty();
        assertThat(cluster.state.kept().outcomes()).isEmpty();
    }

    @Test
    void theHistoryKeepsTheLatestRowsThatFitItsShareOfTheBudget() {
        SchedulerFixture cluster = cluster(new Retention(Duration.ofDays(7), 16 * 3 * Kept.HistoryRow.BYTES));
        for (int job = 0; job < 10; job++) {
            cluster.pass(Duration.ofSeconds(1));
            cluster.ask(new Request.Delete(cluster.submit(EMPTY)));
        }

        assertThat(cluster.state.kept().history())
                .map(name -> name.substring(name.indexOf('-') + 1))
                .containsExactly("8", "9", "10");
    }

    @Test
    void ofTooManyNamesThoseOfSchedulesStay() {
        SchedulerFixture cluster = cluster(Retention.DEFAULT);
        JobHeader.Bundle bundle =
                cluster.bundle("{name: name-0, schedule: {cron: '@yearly'}, phases: [" + EMPTY + "]}");
        cluster.state.onSchedule(new Versioned<>(
                ScheduleRecord.added("name-0", bundle, cluster.spec(bundle).schedule(), cluster.now), 0));
        for (int name = 0; name < Keeping.MOST_NAMES + 5; name++) {
            cluster.state.kept().put(new Kept.NameOutcomes("name-" + name, 1, 0, 0, 0, 0, cluster.now + name, 0));
        }
        cluster.decide();

        assertThat(cluster.state.kept().outcomes())
                .map(Kept.NameOutcomes::name)
                .hasSize(Keeping.MOST_NAMES)
                .startsWith("name-0", "name-6");
    }

    @Test
    void aClusterOfFormatOneKeepsNothing() {
        SchedulerFixture cluster = new SchedulerFixture();
        cluster.ask(new Request.Delete(cluster.submit(EMPTY)));

        assertThat(cluster.state.storedBytes()).isZero();
    }
}
