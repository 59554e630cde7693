package dev.lockstep.connection;

import ch.qos.logback.classic.Level;
import java.util.List;
import org.slf4j.LoggerFactory;

/** Internal. ZooKeeper and Curator log a stack trace for every hiccup. We report what matters in our own words. */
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
