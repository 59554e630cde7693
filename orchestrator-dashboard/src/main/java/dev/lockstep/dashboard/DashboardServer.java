package dev.lockstep.dashboard;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.AbstractIdleService;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.AbstractConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;

/**
 * The dashboard's HTTP server: its socket, TLS, threads and timeouts.
 *
 * <p>It is Jetty, although agents use the JDK's server, which starts in a seventh of the time. The JDK's (17 and 25)
 * answers a URL with an unescaped {@code |}, {@code ^}, quote, brace or {@code ß} with an HTML 400 before any handler
 * sees it, and curl sends {@code ?param=} values that way. It also has no timeout for a single write, so a client that
 * stops reading would hold a stream for ever.
 */
public final class DashboardServer extends AbstractIdleService {
    /** How many streaming replies may be open at once. */
    public static final int MAX_STREAMS = StreamingReplies.MAX_OPEN;

    /** Each stream holds a thread. The extra threads keep other requests served when all streams are open. */
    private static final int THREADS = MAX_STREAMS + 32;

    /** A client that sends or reads nothing for this long is disconnected. */
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(30);

    /** Enough for a URL with a percent-encoded parameter of the largest size. */
    private static final int HEADER_BYTES = 4 * Limits.VALUE_BYTES;

    private final Server jetty = new Server(new QueuedThreadPool(THREADS, 4));
    private final InetSocketAddress address;
    private final ServerConnector connector;

    public DashboardServer(InetSocketAddress address, @Nullable SSLContext tls, Token token, Backend backend) {
        this.address = address;
        connector = connector(tls);
        connector.setHost(address.getAddress().getHostAddress());
        connector.setPort(address.getPort());
        connector.setIdleTimeout(IDLE_TIMEOUT.toMillis());
        jetty.addConnector(connector);
        jetty.setHandler(new DashboardHandler(backend, token));
        jetty.setErrorHandler(new ErrorReplies.BeforeRouting());
    }

    private ServerConnector connector(@Nullable SSLContext tls) {
        HttpConfiguration http = new HttpConfiguration();
        http.setSendServerVersion(false);
        http.setRequestHeaderSize(HEADER_BYTES);
        // A name in a path may contain any character, even an encoded slash. No path is looked up in the file system.
        http.setUriCompliance(UriCompliance.UNSAFE);
        SslContextFactory.Server secure = null;
        if (tls != null) {
            secure = new SslContextFactory.Server();
            secure.setSslContext(tls);
            // The Host header is not checked against the certificate, so that a health check by IP address works.
            http.addCustomizer(new SecureRequestCustomizer(false));
        }
        return new ServerConnector(
                jetty, 1, 1, AbstractConnectionFactory.getFactories(secure, new HttpConnectionFactory(http)));
    }

    /** The port that it listens on, once it is running. */
    public int port() {
        return connector.getLocalPort();
    }

    @Override
    protected void startUp() throws Exception {
        try {
            connector.open();
        } catch (IOException e) {
            throw new RefusedException(
                    "cannot listen on " + HostAndPort.fromParts(address.getHostString(), address.getPort()) + ": "
                            + Throwables.getRootCause(e).getMessage() + "; choose another address with --listen",
                    e);
        }
        jetty.start();
    }

    @Override
    protected void shutDown() throws Exception {
        jetty.stop();
    }
}
