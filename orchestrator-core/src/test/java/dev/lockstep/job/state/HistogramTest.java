package dev.lockstep.job.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HistogramTest {
    @Test
    void theMedianIsWithinFivePercentAndTheLargestIsExact() {
        Random random = new Random(1);
        for (int round = 0; round < 300; round++) {
            List<Long> values = Stream.generate(() -> (long) Math.exp(random.nextDouble(22)) - 1)
                    .limit(1 + random.nextInt(200))
                    .toList();
            Histogram histogram = null;
            for (int task = 0; task < values.size(); task++) {
                histogram = Histogram.plus(histogram, values.get(task), task);
            }

            long median = values.stream().sorted().toList().get((values.size() - 1) / 2);
            assertThat(histogram.median()).isBetween(Math.round(median * 0.95), Math.round(median * 1.05));
            assertThat(histogram.largest())
                    .isEqualTo(Collections.max(values))
                    .isEqualTo(values.get(histogram.largestTask()));
            assertThat(histogram.counts()).hasSizeLessThan(260);
        }
    }
}
