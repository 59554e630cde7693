package dev.lockstep.events;

import dev.lockstep.connection.AgentClient;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.logs.JobLog;
import dev.lockstep.logs.LogAccess;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.Optional;

/** Gets pages of events from the agent that wrote them. */
public interface EventSource {
    /** Throws, with the cause in words, if that agent cannot be asked. */
    EventFiles.Page read(Term term, EventFiles.Query query) throws IOException;

    /** Asks agents over HTTP or, for local runs, reads their folders. */
    static EventSource of(Tree tree, LogAccess access) {
        if (access.local()) {
            return (term, query) ->
                    new EventFiles(JobLog.agentFolder(access.dataFolder(), term.coordinator())).read(query);
        }
        AgentClient client = new AgentClient(access.key(), () -> Optional.ofNullable(access.tls()));
        return (term, query) -> {
            String url = new Workers(tree)
                    .find(term.coordinator())
                    .map(WorkerInfo::logUrl)
                    .orElseThrow(() -> new IOException("its agent is not registered"));
            byte[] request = Codec.encode(query).array();
            HttpURLConnection connection =
                    client.open(url + EventFiles.PATH, EventFiles.SERVICE, request, Duration.ofSeconds(5));
            connection.setDoOutput(true);
            try (OutputStream out = connection.getOutputStream()) {
                out.write(request);
            }
            int status = connection.getResponseCode();
            if (status != HttpURLConnection.HTTP_OK) {
                connection.disconnect();
                throw new IOException(
                        status == HttpURLConnection.HTTP_FORBIDDEN
                                ? AgentClient.ACCESS_DENIED
                                : "its agent answers with status " + status);
            }
            try (InputStream in = connection.getInputStream()) {
                return pageOf(Bytes.wrap(in.readAllBytes()));
            }
        };
    }

    /** The JDK's client does not report a body that ends early, as it does when the agent is killed. */
    static EventFiles.Page pageOf(Bytes reply) throws IOException {
        if (reply.isEmpty()) {
            throw new IOException("its agent's answer was cut short");
        }
        try {
            return Codec.decode(reply, EventFiles.Page.class);
        } catch (UncheckedIOException e) {
            throw new IOException("its agent's answer was cut short", e);
        }
    }
}
