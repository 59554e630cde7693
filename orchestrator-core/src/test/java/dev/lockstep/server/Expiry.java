package dev.lockstep.server;

import static org.awaitility.Awaitility.await;

import java.time.Duration;

/** Lets tests in other packages do what a session's timeout would. */
public final class Expiry {
    private Expiry() {}

    /** Returns once the session and its ephemeral nodes are gone. */
    public static void force(EmbeddedZooKeeper zooKeeper, long session) {
        StandaloneServer server = zooKeeper.server();
        server.expire(session);
        await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(5))
                .until(() -> !server.getZKDatabase().getSessions().contains(session)
                        && !server.getZKDatabase().getSessionWithTimeOuts().containsKey(session));
    }
}
