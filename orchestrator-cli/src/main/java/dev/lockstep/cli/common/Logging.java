package dev.lockstep.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.core.encoder.EchoEncoder;
import ch.qos.logback.core.rolling.FixedWindowRollingPolicy;
import ch.qos.logback.core.rolling.RollingFileAppender;
import ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy;
import ch.qos.logback.core.spi.ContextAwareBase;
import ch.qos.logback.core.util.FileSize;
import dev.lockstep.value.Limits;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where log messages go: nowhere, until a long-lived command asks for Lockstep's own. */
public final class Logging {
    private static final String OWN = "dev.lockstep";
    private static final String PROGRESS = "dev.lockstep.progress";
    private static final long FILE_BYTES = 20L * Limits.MIB;
    private static final int OLDER_FILES = 4;

    /** Logback finds this as a service, and then looks for no configuration file. */
    public static final class Silence extends ContextAwareBase implements Configurator {
        @Override
        public ExecutionStatus configure(LoggerContext context) {
            context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
            return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
        }
    }

    private Logging() {}

    /** Sends Lockstep's own messages to standard error, each with its time. Libraries stay silent. */
    public static void toStandardError() {
        route(OWN, Level.INFO, new LogWriter(Terminal.standard()::note));
    }

    /** Sends only Lockstep's warnings to standard error. */
    public static void warningsTo(Consumer<String> lines) {
        route(OWN, Level.WARN, new LogWriter(lines));
    }

    /** Keeps the coordinator's lines in a rotated file, and also shows them wherever other messages go if asked. */
    public static void progressTo(Path file, boolean alsoShown) {
        route(PROGRESS, Level.INFO, new LogWriter(rotated(file))).setAdditive(alsoShown);
    }

    /** Keeps ZooKeeper's own warnings in a rotated file, for when a server misbehaves. */
    public static void zooKeeperTo(Path file) {
        route("org.apache.zookeeper", Level.WARN, new LogWriter(rotated(file)));
    }

    private static Consumer<String> rotated(Path file) {
        RollingFileAppender<String> appender = new RollingFileAppender<>();
        appender.setContext(context());
        appender.setFile(file.toString());
        appender.setEncoder(new EchoEncoder<>() {
            @Override
            public byte[] encode(String lines) {
                return (lines + "\n").getBytes(UTF_8);
            }
        });
        FixedWindowRollingPolicy olderFiles = new FixedWindowRollingPolicy();
        olderFiles.setContext(context());
        olderFiles.setParent(appender);
        olderFiles.setFileNamePattern(file.toString().replaceAll("[%()]", "\\\\$0") + ".%i");
        olderFiles.setMaxIndex(OLDER_FILES);
        olderFiles.start();
        SizeBasedTriggeringPolicy<String> bySize = new SizeBasedTriggeringPolicy<>();
        bySize.setContext(context());
        bySize.setMaxFileSize(new FileSize(FILE_BYTES));
        bySize.start();
        appender.setRollingPolicy(olderFiles);
        appender.setTriggeringPolicy(bySize);
        appender.start();
        return appender::doAppend;
    }

    private static ch.qos.logback.classic.Logger route(String name, Level level, LogWriter writer) {
        writer.setContext(context());
        writer.start();
        ch.qos.logback.classic.Logger logger = context().getLogger(name);
        logger.setLevel(level);
        logger.addAppender(writer);
        return logger;
    }

    private static LoggerContext context() {
        return (LoggerContext) LoggerFactory.getILoggerFactory();
    }
}
