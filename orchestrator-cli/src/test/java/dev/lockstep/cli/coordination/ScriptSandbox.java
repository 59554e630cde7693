package dev.lockstep.cli.coordination;

import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.store.tree.Tree;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A sandbox whose commands use a ZooKeeper server in the test's JVM, which tests can read without starting a process.
 */
final class ScriptSandbox extends Sandbox {
    /** A session timeout that is short enough to wait for, and long enough for a busy machine. */
    static final String SHORT_SESSION = "--session-timeout=4s";

    final TestZooKeeper zooKeeper = TestZooKeeper.start();
    final Tree tree = zooKeeper.renewing().tree();

    ScriptSandbox() {
        export("LOCKSTEP_ZK", zooKeeper.address().connectString());
        export("LOCKSTEP_KEY_FILE", zooKeeper.keyFile().toString());
    }

    @Override
    public void afterAll(ExtensionContext context) {
        super.afterAll(context);
        zooKeeper.close();
    }
}
