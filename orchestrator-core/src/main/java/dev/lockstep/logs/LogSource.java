package dev.lockstep.logs;

import dev.lockstep.connection.ClusterKey;
import dev.lockstep.value.Text;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** Where one worker's logs are fetched from. */
sealed interface LogSource {
    String worker();

    /** Its folder or URL, for error messages. */
    String address();

    LogStream open(LogRequest request) throws IOException;

    /** A worker of a local run, which need not be running any more. */
    record OnDisk(String worker, Path dataFolder) implements LogSource {
        @Override
        public String address() {
            return JobLog.agentFolder(dataFolder, worker).toString();
        }

        @Override
        public LogStream open(LogRequest request) throws IOException {
            return FileLogStream.open(JobLog.agentFolder(dataFolder, worker), request);
        }
    }

    /** An agent's HTTP server. Connections are kept for reuse only if they share {@code tls}. */
    record OverHttp(
            String worker,
            String address,
            ClusterKey key,
            @Nullable SSLSocketFactory tls) implements LogSource {
        private static final int CONNECT_MILLIS = 3_000;
        private static final int READ_MILLIS = 10_000;

        @Override
        public LogStream open(LogRequest request) throws IOException {
            byte[] body = LogProtocol.encode(request);
            HttpURLConnection connection = (HttpURLConnection)
                    URI.create(address + LogProtocol.PATH).toURL().openConnection(Proxy.NO_PROXY);
            if (tls != null && connection instanceof HttpsURLConnection secure) {
                secure.setSSLSocketFactory(tls);
            }
            connection.setConnectTimeout(CONNECT_MILLIS);
            connection.setReadTimeout(READ_MILLIS);
            connection.setInstanceFollowRedirects(false);
            connection.setRequestProperty(LogProtocol.SIGNATURE_HEADER, LogProtocol.sign(key, body, Instant.now()));
            connection.setDoOutput(true);
            try (OutputStream out = connection.getOutputStream()) {
                out.write(body);
            }
            int status = connection.getResponseCode();
            if (status == HttpURLConnection.HTTP_OK) {
                return new LogProtocol.Answer(new BufferedInputStream(connection.getInputStream()));
            }
            connection.disconnect();
            throw new IOException(
                    switch (status) {
                        case HttpURLConnection.HTTP_FORBIDDEN ->
                            "access denied: it has another key, or its clock is over "
                                    + Text.duration(LogProtocol.VALIDITY) + " ahead";
                        case HttpURLConnection.HTTP_UNAVAILABLE -> "it has too many readers just now";
                        default -> "HTTP status " + status;
                    });
        }
    }
}
