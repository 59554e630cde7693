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

/** Configures Logback. Logging is off until a long-running command turns it on. */
public final class Logging {
    private static final String LOCKSTEP_LOGGER = "dev.lockstep";
    private static final String PROGRESS_LOGGER = "dev.lockstep.progress";
    private static final long MAX_FILE_BYTES = 20L * Limits.MIB;
    private static final int ROTATED_FILES = 4;

    /** Turns logging off. Logback loads this as a service, and then looks for no configuration file. */
    public static final class SilentConfigurator extends ContextAwareBase implements Configurator {
        @Override
        public ExecutionStatus configure(LoggerContext context) {
            context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
            return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
        }
    }

    private Logging() {}

    /** Sends Lockstep's own messages to standard error, each with its time. Libraries stay silent. */
    public static void toStandardError() {
        attach(LOCKSTEP_LOGGER, Level.INFO, new LogWriter(Terminal.standard()::note));
    }

    /** Sends only Lockstep's warnings and errors to the consumer. */
    public static void warningsTo(Consumer<String> lines) {
        attach(LOCKSTEP_LOGGER, Level.WARN, new LogWriter(lines));
    }

    /** Writes the coordinator's progress to a rotated file and, if {@code alsoShown}, to where other messages go. */
    public static void progressTo(Path file, boolean alsoShown) {
        attach(PROGRESS_LOGGER, Level.INFO, new LogWriter(rotatingFile(file))).setAdditive(alsoShown);
    }

    /** Writes ZooKeeper's own warnings to a rotated file, for diagnosing a server. */
    public static void zooKeeperTo(Path file) {
        attach("org.apache.zookeeper", Level.WARN, new LogWriter(rotatingFile(file)));
    }

    private static Consumer<String> rotatingFile(Path file) {
        RollingFileAppender<String> appender = new RollingFileAppender<>();
        appender.setContext(context());
        appender.setFile(file.toString());
        appender.setEncoder(new EchoEncoder<>() {
            @Override
            public byte[] encode(String lines) {
                return (lines + "\n").getBytes(UTF_8);
            }
        });
        FixedWindowRollingPolicy rotation = new FixedWindowRollingPolicy();
        rotation.setContext(context());
        rotation.setParent(appender);
        rotation.setFileNamePattern(file.toString().replaceAll("[%()]", "\\\\$0") + ".%i");
        rotation.setMaxIndex(ROTATED_FILES);
        rotation.start();
        SizeBasedTriggeringPolicy<String> bySize = new SizeBasedTriggeringPolicy<>();
        bySize.setContext(context());
        bySize.setMaxFileSize(new FileSize(MAX_FILE_BYTES));
        bySize.start();
        appender.setRollingPolicy(rotation);
        appender.setTriggeringPolicy(bySize);
        appender.start();
        return appender::doAppend;
    }

    private static ch.qos.logback.classic.Logger attach(String name, Level level, LogWriter writer) {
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
