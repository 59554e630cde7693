package dev.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.AbstractService;
import com.google.common.util.concurrent.Service;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ServiceGroupTest {
    private final List<String> events = new ArrayList<>();
    private final ServiceGroup group = new ServiceGroup();
    private final RuntimeException failure = new IllegalArgumentException("broken");

    private Service recording(String name) {
        return new ResourceService(() -> events.add("start " + name), () -> events.add("stop " + name));
    }

    private void fail() {
        throw failure;
    }

    @Test
    void servicesStartInOrderAndStopOnceInReverse() {
        List.of("a", "b", "c").forEach(name -> group.add(recording(name)));
        group.start();
        assertThat(group.ended()).isNotDone();

        group.stop();
        group.stop();

        assertThat(events).containsExactly("start a", "start b", "start c", "stop c", "stop b", "stop a");
        assertThat(group.ended()).isCompletedWithValue(Optional.empty());
    }

    @Test
    void aFailedStartStopsEarlierServicesAndStartsNoLaterOne() {
        group.add(recording("a"));
        group.add(new ResourceService(this::fail, () -> {}));
        group.add(recording("c"));

        assertThatThrownBy(group::start).isSameAs(failure);
        assertThat(events).containsExactly("start a", "stop a");
    }

    @Test
    void aFailureWhileRunningStopsTheOthersAndEndsTheGroupWithIt() {
        NeverStopping failing = new NeverStopping();
        group.add(recording("a"));
        group.add(failing);
        group.add(recording("c"));
        group.start();

        failing.fail(failure);

        assertThat(events).containsExactly("start a", "start c", "stop c", "stop a");
        assertThat(group.ended()).isCompletedWithValue(Optional.of(failure));
    }

    @Test
    void aFailedStopIsReportedAndEarlierServicesStillStop() {
        group.add(recording("a"));
        group.add(new ResourceService(() -> {}, this::fail));
        group.start();

        group.stop();

        assertThat(events).containsExactly("start a", "stop a");
        assertThat(group.ended()).isCompletedWithValue(Optional.of(failure));
    }

    @Test
    void aServiceThatOutlastsItsTimeoutIsLeftBehind() {
        group.add(recording("a"));
        group.add(new NeverStopping(), Duration.ofMillis(1));
        group.start();

        group.stop();

        assertThat(events).containsExactly("start a", "stop a");
        assertThat(group.ended()).isCompletedWithValue(Optional.empty());
    }

    private static final class NeverStopping extends AbstractService {
        @Override
        protected void doStart() {
            notifyStarted();
        }

        @Override
        protected void doStop() {}

        void fail(Throwable cause) {
            notifyFailed(cause);
        }
    }
}
