package dev.lockstep.cli.dashboard;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.logs.Logs;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import io.javalin.util.JavalinException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.AbstractConnectionFactory;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;

/** Puts the guard, the API and the pages together on Javalin. */
final class DashboardServer implements AutoCloseable {
    /** More than there may be streams, so that those never keep out other requests. */
    private static final int THREADS = EndlessReplies.AT_ONCE + 32;

    /** A reader that takes nothing for this long is dropped. */
    private static final Duration IDLE = Duration.ofSeconds(30);

    /** Room for a parameter of the largest size in a URL. */
    private static final int HEADER_BYTES = 4 * Limits.VALUE_BYTES;

    private final Javalin javalin;

    private DashboardServer(Javalin javalin) {
        this.javalin = javalin;
    }

    static DashboardServer start(
            InetSocketAddress address, @Nullable SSLContext tls, Token token, Connection connection, Logs logs) {
        EndlessReplies endless = new EndlessReplies();
        List<Route> routes = Stream.of(
                        new JobRoutes(connection, endless).routes(),
                        new TaskRoutes(connection, logs, endless).routes(),
                        new ClusterRoutes(connection, endless).routes())
                .flatMap(List::stream)
                .toList();
        Javalin javalin = Javalin.create(config -> {
            tune(config);
            config.jetty.addConnector((jetty, http) -> connector(jetty, http, address, tls));
            config.routes.before(new AccessControl(token)::check);
            config.routes.before(context -> requireLive(context, connection));
            config.routes.exception(Exception.class, Errors::reply);
            config.routes.exception(HttpResponseException.class, Errors::reply);
            routes.forEach(route -> config.routes.addHttpHandler(route.method(), route.fullPath(), route::handle));
            config.routes.get(
                    Route.PREFIX + "/openapi.json", context -> new Call(context).reply(OpenApi.describe(routes)));
            config.routes.get(AccessControl.HEALTH, context -> health(context, connection));
            config.routes.head(AccessControl.HEALTH, context -> health(context, connection));
            config.routes.get("/", context -> StaticFiles.serve(context, "index.html"));
            config.routes.get("/assets/{name}", context -> StaticFiles.serve(context, context.pathParam("name")));
        });
        try {
            return new DashboardServer(javalin.start());
        } catch (JavalinException e) {
            throw new RefusedException(
                    "cannot listen on " + HostAndPort.fromParts(address.getHostString(), address.getPort()) + ": "
                            + Throwables.getRootCause(e).getMessage() + "; choose another address with --listen",
                    e);
        }
    }

    private static void health(Context context, Connection connection) {
        boolean healthy = connection.session().isConnected();
        context.status(healthy ? HttpStatus.OK : HttpStatus.SERVICE_UNAVAILABLE)
                .result(healthy ? "ok\n" : "not connected to ZooKeeper\n");
    }

    /** As the commands do, this refuses to change local state on which no run is going. */
    private static void requireLive(Context context, Connection connection) {
        if (Set.of(HandlerType.POST, HandlerType.DELETE).contains(context.method()) && connection.lacksItsRun()) {
            throw new ConflictResponse(
                    "no run is going on this local state, so it can only be looked at; start one with 'lockstep run FILE'");
        }
    }

    private static void tune(JavalinConfig config) {
        config.startup.showJavalinBanner = false;
        config.startup.showOldJavalinVersionWarning = false;
        config.startup.startupWatcherEnabled = false;
        config.http.prefer405over404 = true;
        config.http.compressionStrategy = CompressionStrategy.NONE;
        config.jetty.threadPool = new QueuedThreadPool(THREADS, 4);
        config.jetty.modifyServer(jetty -> jetty.setErrorHandler(new Errors.BeforeRouting()));
        config.jetty.modifyHttpConfiguration(http -> {
            // A name in a path may hold a slash or anything else. No path ever names a file.
            http.setUriCompliance(UriCompliance.UNSAFE);
            http.setRequestHeaderSize(HEADER_BYTES);
        });
    }

    private static Connector connector(
            org.eclipse.jetty.server.Server jetty,
            HttpConfiguration http,
            InetSocketAddress address,
            @Nullable SSLContext tls) {
        SslContextFactory.Server secure = null;
        if (tls != null) {
            secure = new SslContextFactory.Server();
            secure.setSslContext(tls);
            // It is for clients to check the certificate's names; a probe by address must still get an answer.
            http.addCustomizer(new SecureRequestCustomizer(false));
        }
        ServerConnector connector = new ServerConnector(
                jetty, 1, 1, AbstractConnectionFactory.getFactories(secure, new HttpConnectionFactory(http)));
        connector.setHost(address.getAddress().getHostAddress());
        connector.setPort(address.getPort());
        connector.setIdleTimeout(IDLE.toMillis());
        return connector;
    }

    int port() {
        return javalin.port();
    }

    @Override
    public void close() {
        javalin.stop();
    }
}
