package dev.lockstep.connection;

import ch.qos.logback.classic.Level;
import java.util.List;
import org.slf4j.LoggerFactory;

/**
 * Silences ZooKeeper and Curator, which log a stack trace for every transient failure. Lockstep reports the failures
 * that matter itself.
 */
public final class LibraryLogs {
    private LibraryLogs() {}

    /** Turns their logs off, unless the logging configuration gives them a level. */
    public static void silence() {
        for (String library : List.of("org.apache.zookeeper", "org.apache.curator", "io.netty")) {
            if (LoggerFactory.getLogger(library) instanceof ch.qos.logback.classic.Logger logger
                    && logger.getLevel() == null) {
                logger.setLevel(Level.OFF);
            }
        }
    }

    /** ZooKeeper's TLS runs on Netty, whose native code and use of Unsafe make newer JDKs print warnings. */
    public static void silenceNetty() {
        System.getProperties().putIfAbsent("io.netty.noUnsafe", "true");
        System.getProperties().putIfAbsent("io.netty.transport.noNative", "true");
    }
}
