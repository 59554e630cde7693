package dev.lockstep.coordination;

import static org.awaitility.Awaitility.await;

import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.store.tree.Tree;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A server for a test class, an empty cluster for each test, and threads that stand for scripts. */
final class Scripts implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private TestZooKeeper zooKeeper;

    TestZooKeeper zooKeeper() {
        return zooKeeper;
    }

    /** A new session's tree. */
    Tree tree() {
        return zooKeeper.pinned().tree();
    }

    <T> Future<T> start(Callable<T> script) {
        return threads.submit(script);
    }

    static <T> T result(Future<T> script) throws Exception {
        return script.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    }

    static Deadline longDeadline() {
        return Deadline.after(TIMEOUT);
    }

    /** For a wait that cannot succeed. */
    static Deadline shortDeadline() {
        return Deadline.after(Duration.ofMillis(50));
    }

    static ConditionFactory eventually() {
        return await().atMost(TIMEOUT).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        zooKeeper = TestZooKeeper.start();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        zooKeeper.reset();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        threads.shutdownNow();
        zooKeeper.close();
    }
}
