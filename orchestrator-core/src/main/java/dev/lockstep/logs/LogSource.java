package dev.lockstep.logs;

import dev.lockstep.connection.AgentClient;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.nio.file.Path;
import java.time.Duration;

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

    /** An agent's HTTP server. */
    record OverHttp(String worker, String address, AgentClient client) implements LogSource {
        private static final Duration SILENCE = Duration.ofSeconds(10);

        @Override
        public LogStream open(LogRequest request) throws IOException {
            byte[] body = LogProtocol.encode(request);
            HttpURLConnection connection = client.open(address + LogProtocol.PATH, LogProtocol.SERVICE, body, SILENCE);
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
                        case HttpURLConnection.HTTP_FORBIDDEN -> AgentClient.ACCESS_DENIED;
                        case HttpURLConnection.HTTP_UNAVAILABLE -> "it has too many readers just now";
                        default -> "HTTP status " + status;
                    });
        }
    }
}
