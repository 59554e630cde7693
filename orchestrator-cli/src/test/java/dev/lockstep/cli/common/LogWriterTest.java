package dev.lockstep.cli.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.LoggingEvent;
import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class LogWriterTest {
    private final LoggerContext context = new LoggerContext();
    private final Queue<String> written = new ConcurrentLinkedQueue<>();

    @Test
    void aMessageIsOneLineWithItsTime() {
        LogWriter writer = new LogWriter(written::add);
        writer.start();

        writer.doAppend(event(Level.WARN, "disk\nfull"));
        writer.stop();

        assertThat(written)
                .singleElement()
                .asString()
                .matches("\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d{3} warning: disk\\\\nfull");
    }

    @Test
    void aBlockedDestinationDropsAndCountsLinesAndNeverBlocksTheLogger() throws InterruptedException {
        CountDownLatch stuck = new CountDownLatch(1);
        CountDownLatch reading = new CountDownLatch(1);
        LogWriter writer = new LogWriter(lines -> {
            stuck.countDown();
            Uninterruptibles.awaitUninterruptibly(reading);
            lines.lines().forEach(written::add);
        });
        writer.start();
        writer.doAppend(event(Level.INFO, "first"));
        stuck.await();

        for (int line = 0; line < LogWriter.QUEUE_CAPACITY + 5; line++) {
            writer.doAppend(event(Level.INFO, "line " + line));
        }
        reading.countDown();

        await().atMost(Duration.ofSeconds(60)).until(() -> written.size() == LogWriter.QUEUE_CAPACITY + 2);
        assertThat(Iterables.getLast(written)).contains("5 lines left out");
        writer.stop();
    }

    private LoggingEvent event(Level level, String message) {
        return new LoggingEvent("", context.getLogger("test"), level, message, null, null);
    }
}
