package dev.lockstep.cli.common;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.util.LogbackMDCAdapter;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.Invitation;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.Report;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.Ledger;
import dev.lockstep.store.Codec;
import java.security.Security;
import java.util.List;
import java.util.Set;
import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/** Shortens the start of a command, and changes nothing else: libraries are spared searches, and get ready early. */
public final class Startup {
    private static final Set<String> WITHOUT_RECORDS =
            Set.of("zookeeper", "keygen", "validate", "completion", "gate", "lock", "barrier", "config");

    private Startup() {}

    public static void hasten(List<String> arguments) {
        System.setProperty("picocli.disable.closures", "true");
        System.setProperty("picocli.converters.excludes", "java.(sql|time).*");
        System.setProperty("slf4j.provider", KnownLogback.class.getName());
        System.setProperty("slf4j.internal.verbosity", "WARN");

        String command = arguments.isEmpty() ? "-" : arguments.get(0);
        if (!command.startsWith("-") && !WITHOUT_RECORDS.contains(command)) {
            Thread thread = new Thread(() -> prepareLibraries(command), "startup");
            thread.setDaemon(true);
            thread.start();
        }
    }

    /** On another processor, while the arguments are read and the connection is made; in the order of need. */
    private static void prepareLibraries(String command) {
        // A login asks every jar and every security provider for what it offers.
        ClassLoader.getSystemResource("META-INF/services/javax.security.auth.spi.LoginModule");
        Security.getProviders();
        Codec.prepare(JobRecord.class, JobSpec.class);
        if (command.equals("run")) {
            Codec.prepare(
                    WorkerInfo.class,
                    Ledger.class,
                    Request.class,
                    Invitation.class,
                    Offer.class,
                    Member.class,
                    Report.class);
        }
    }

    /** Logback as {@link Logging} sets it up, without its search for other configurations. */
    public static final class KnownLogback implements SLF4JServiceProvider {
        private final LoggerContext context = new LoggerContext();
        private final IMarkerFactory markers = new BasicMarkerFactory();

        @Override
        public void initialize() {
            context.setMDCAdapter(new LogbackMDCAdapter());
            new Logging.Silence().configure(context);
            context.start();
        }

        @Override
        public ILoggerFactory getLoggerFactory() {
            return context;
        }

        @Override
        public IMarkerFactory getMarkerFactory() {
            return markers;
        }

        @Override
        public MDCAdapter getMDCAdapter() {
            return context.getMDCAdapter();
        }

        @Override
        public String getRequestedApiVersion() {
            return "2.0";
        }
    }
}
