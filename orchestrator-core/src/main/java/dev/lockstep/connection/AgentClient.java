package dev.lockstep.connection;

import com.google.common.base.Suppliers;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;

/** Makes signed HTTP requests to agents. Connections are kept for reuse only among those that one client made. */
public final class AgentClient {
    public static final String ACCESS_DENIED = "access denied: it has another key, or its clock is over "
            + Text.duration(RequestSignature.VALIDITY) + " ahead";

    private static final int CONNECT_MILLIS = 3_000;

    private final ClusterKey key;
    private final Supplier<Optional<SSLSocketFactory>> sockets;

    /** {@code tls} is asked once, when it is first needed, what to trust; nothing means the JVM's default. */
    public AgentClient(ClusterKey key, Supplier<Optional<SSLContext>> tls) {
        this.key = key;
        this.sockets = Suppliers.memoize(() -> tls.get().map(SSLContext::getSocketFactory));
    }

    public static AgentClient of(ClusterAddress cluster) {
        return new AgentClient(cluster.key(), () -> cluster.tls().map(Tls::clientContext));
    }

    /**
     * A connection that has not been used yet.
     *
     * @param signed the bytes that say what is asked for
     * @param silence how long the agent may send nothing
     */
    public HttpURLConnection open(String url, String service, byte[] signed, Duration silence) throws IOException {
        HttpURLConnection connection =
                (HttpURLConnection) URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
        if (connection instanceof HttpsURLConnection secure) {
            sockets.get().ifPresent(secure::setSSLSocketFactory);
        }
        connection.setConnectTimeout(CONNECT_MILLIS);
        connection.setReadTimeout((int) silence.toMillis());
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty(
                RequestSignature.HEADER, RequestSignature.sign(key, service, signed, Instant.now()));
        return connection;
    }
}
