package dev.lockstep.daemon.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.lockstep.artifacts.AgentStores;
import dev.lockstep.blobs.BlobRequest;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.RequestSignature;
import dev.lockstep.events.EventFiles;
import dev.lockstep.host.ThreadPools;
import dev.lockstep.logs.LogProtocol;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** An agent's HTTP server. Requests for logs, events and blobs must be signed with the cluster's key; metrics and health are open. */
public final class AgentServer implements AutoCloseable {
    static final String TEXT = "text/plain; charset=utf-8";
    private static final int THREADS = 96 + BlobHandler.MOST_REQUESTS;

    /** Fewer than the threads, so that slow log readers cannot block a health check. */
    private static final int LOG_READERS = 64;

    static {
        // These can be set only by property. By default a short reply is delayed by 40 ms, and a client that sends
        // nothing is never disconnected. The time allowed is that of a blob on a slow line.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        System.setProperty("sun.net.httpserver.maxReqTime", "120");
    }

    private final HttpServer server;
    private final ExecutorService threads = ThreadPools.bounded("http", THREADS);
    private final Semaphore logReaders = new Semaphore(LOG_READERS);

    /** Each holds a few MiB while it reads a page. */
    private final Semaphore eventReaders = new Semaphore(4, true);

    private final Path agentFolder;
    private final BlobHandler blobs;
    private final ClusterKey key;
    private final Supplier<AgentMetrics> metrics;

    private AgentServer(
            HttpServer server, Path agentFolder, AgentStores stores, ClusterKey key, Supplier<AgentMetrics> metrics) {
        this.blobs = new BlobHandler(stores, key);
        this.server = server;
        this.agentFolder = agentFolder;
        this.key = key;
        this.metrics = metrics;
    }

    /** Starts the server. If the port of {@code listen} is zero, it picks a free one. */
    public static AgentServer start(
            InetSocketAddress listen,
            Path agentFolder,
            AgentStores stores,
            ClusterKey key,
            @Nullable SSLContext tls,
            Supplier<AgentMetrics> metrics)
            throws IOException {
        HttpServer server = tls == null ? HttpServer.create() : secure(tls);
        try {
            server.bind(listen, THREADS);
        } catch (IOException e) {
            server.stop(0);
            throw e;
        }
        AgentServer agent = new AgentServer(server, agentFolder, stores, key, metrics);
        server.createContext("/", agent::serve);
        server.setExecutor(agent.threads);
        server.start();
        return agent;
    }

    private static HttpsServer secure(SSLContext tls) throws IOException {
        HttpsServer server = HttpsServer.create();
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        return server;
    }

    /** The server's base URL with this host name. */
    public String url(String host) {
        String scheme = server instanceof HttpsServer ? "https://" : "http://";
        return scheme + HostAndPort.fromParts(host, server.getAddress().getPort());
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            switch (exchange.getRequestURI().getPath()) {
                case LogProtocol.PATH -> serveLogs(exchange);
                case EventFiles.PATH -> serveEvents(exchange);
                case BlobRequest.PATH -> blobs.serve(exchange);
                case "/metrics" ->
                    reply(
                            exchange,
                            HttpURLConnection.HTTP_OK,
                            MetricsPage.CONTENT_TYPE,
                            MetricsPage.render(metrics.get()));
                case "/healthz" -> {
                    Optional<String> unhealthyReason = metrics.get().unhealthyReason();
                    int status =
                            unhealthyReason.isEmpty() ? HttpURLConnection.HTTP_OK : HttpURLConnection.HTTP_UNAVAILABLE;
                    reply(exchange, status, TEXT, unhealthyReason.orElse("ok") + "\n");
                }
                default -> reply(exchange, HttpURLConnection.HTTP_NOT_FOUND, TEXT, "try /metrics or /healthz\n");
            }
        }
    }

    private void serveLogs(HttpExchange exchange) throws IOException {
        String signature = exchange.getRequestHeaders().getFirst(RequestSignature.HEADER);
        byte[] request = exchange.getRequestBody().readNBytes(LogProtocol.REQUEST_BYTES);
        if (!LogProtocol.isSigned(key, request, signature, Instant.now())) {
            reply(exchange, HttpURLConnection.HTTP_FORBIDDEN, TEXT, "logs need the cluster's key: use lockstep logs\n");
        } else if (!logReaders.tryAcquire()) {
            reply(exchange, HttpURLConnection.HTTP_UNAVAILABLE, TEXT, "too many readers of logs\n");
        } else {
            try {
                exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, 0);
                OutputStream body = new BufferedOutputStream(exchange.getResponseBody());
                LogProtocol.answer(agentFolder, request, body);
                body.flush();
            } finally {
                logReaders.release();
            }
        }
    }

    private void serveEvents(HttpExchange exchange) throws IOException {
        String signature = exchange.getRequestHeaders().getFirst(RequestSignature.HEADER);
        byte[] query = exchange.getRequestBody().readNBytes(EventFiles.REQUEST_BYTES);
        if (!RequestSignature.isValid(key, EventFiles.SERVICE, query, signature, Instant.now())) {
            reply(
                    exchange,
                    HttpURLConnection.HTTP_FORBIDDEN,
                    TEXT,
                    "events need the cluster's key: use lockstep events\n");
        } else {
            byte[] page;
            eventReaders.acquireUninterruptibly();
            try {
                page = new EventFiles(agentFolder).answer(query).array();
            } finally {
                eventReaders.release();
            }
            exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, page.length);
            exchange.getResponseBody().write(page);
        }
    }

    static void reply(HttpExchange exchange, int status, String type, String text) throws IOException {
        byte[] body = text.getBytes(UTF_8);
        boolean head = exchange.getRequestMethod().equals("HEAD");
        exchange.getResponseHeaders().set("Content-Type", type);
        exchange.sendResponseHeaders(status, head ? -1 : body.length);
        if (!head) {
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
