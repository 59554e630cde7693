package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Output;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.value.Bytes;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class RetentionTest {
    private static final String EMPTY = "{name: p, count: 0, run: x}";

    private static Output bytes(int size) {
        return new Output(Bytes.EMPTY, 1, size, 1, false, false);
    }

    @Test
    void deletesTheOldestJobsForRoomAndTheRestByAge() {
        SchedulerFixture small = new SchedulerFixture(new Retention(Duration.ofHours(1), 2_500));
        for (int job = 0; job < 3; job++) {
            small.submit(EMPTY);
            small.pass(Duration.ofMinutes(2));
        }
        assertThat(small.finished()).containsExactly(2L, 3L);

        small.pass(Duration.ofHours(1));

        assertThat(small.finished()).isEmpty();
    }

    @Test
    void aJobThatPassesTheBudgetFailsAndSparesOneThatHasJustEnded() {
        SchedulerFixture cluster = new SchedulerFixture(new Retention(Duration.ofDays(7), 100_000));
        cluster.join("a", 3);
        long justEnded = cluster.submit(EMPTY);
        long modest = cluster.submit("{name: p, run: x}");
        long greedy = cluster.submit("{name: p, count: 2, run: x}, {name: tidy, when: always, run: x}");

        cluster.end(greedy, 0, Outcome.Kind.SUCCEEDED, null, bytes(300_000));
        cluster.end(modest, 0, Outcome.Kind.SUCCEEDED, null, bytes(100));
        cluster.end(greedy, 1, Outcome.Kind.STOPPED, 1, null);

        assertThat(cluster.runToEnd(greedy)).containsExactly("tidy0");
        assertThat(cluster.notes).anyMatch(note -> note.endsWith("tidy opened: 1 task"));
        assertThat(cluster.job(greedy).abort().failure())
                .contains("pass the store's budget of 97.7 KiB", "--store-budget");
        assertThat(cluster.job(modest).state()).isEqualTo(StoredJobState.SUCCEEDED);
        assertThat(cluster.finished()).containsExactly(justEnded, modest, greedy);

        cluster.pass(Duration.ofMinutes(1));
        assertThat(cluster.finished()).containsExactly(greedy);
    }

    @Test
    void manyLargeJobsInOneMinuteStayBounded() {
        SchedulerFixture cluster = new SchedulerFixture(new Retention(Duration.ofDays(7), 100_000));
        cluster.join("a", 1);
        long small = cluster.submit(EMPTY);

        for (int large = 0; large < 10; large++) {
            long job = cluster.submit("{name: p, run: x}");
            cluster.end(job, 0, Outcome.Kind.SUCCEEDED, null, bytes(80_000));
            assertThat(cluster.finished()).containsExactly(small, job);
        }
    }

    @Test
    void aClockThatHasJustJumpedDeletesNothing() {
        SchedulerFixture cluster = new SchedulerFixture();
        long job = cluster.submit(EMPTY);

        cluster.steadySince = cluster.now + Duration.ofDays(30).toMillis();
        cluster.pass(Duration.ofDays(30).plusMinutes(59));
        assertThat(cluster.finished()).containsExactly(job);
        assertThat(cluster.wakeAt).isEqualTo(cluster.now + 60_000);

        cluster.pass(Duration.ofMinutes(1));
        assertThat(cluster.finished()).isEmpty();
    }

    @Test
    void aNewSubmitConfirmsTheTime() {
        SchedulerFixture cluster = new SchedulerFixture();
        cluster.submit(EMPTY);
        cluster.now += Duration.ofDays(30).toMillis();
        cluster.steadySince = cluster.now;

        long later = cluster.submit(EMPTY);

        assertThat(cluster.finished()).containsExactly(later);
    }

    @Test
    void aJobThatEndedByAClockThatWasBehindIsKeptForItsFullTime() {
        SchedulerFixture cluster = new SchedulerFixture();
        cluster.join("a", 1);
        long job = cluster.submit("{name: p, run: x}");
        cluster.pass(Duration.ofDays(-30));
        cluster.succeedAll(job);
        cluster.pass(Duration.ofDays(36));
        assertThat(cluster.finished()).containsExactly(job);

        cluster.pass(Duration.ofDays(1));
        assertThat(cluster.finished()).isEmpty();
    }
}
