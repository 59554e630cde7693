package dev.lockstep.dashboard;

import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.store.Tokens;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.eclipse.jetty.http.HttpStatus;

/** The body of a streaming reply, to which nothing more can be written once the caller's token has been revoked. */
final class RevocableStream extends FilterOutputStream {
    private final Tokens tokens;
    private final String token;
    private final ChangedPaths changes;

    /** {@code changes} must watch the token's node. */
    RevocableStream(OutputStream out, Tokens tokens, String token, ChangedPaths changes) {
        super(out);
        this.tokens = tokens;
        this.token = token;
        this.changes = changes;
    }

    @Override
    public void write(int oneByte) throws IOException {
        requireValid();
        out.write(oneByte);
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
        requireValid();
        out.write(bytes, from, length);
    }

    private void requireValid() {
        if (!changes.isEmpty()) {
            changes.take();
            if (tokens.find(token).isEmpty()) {
                throw new HttpStatusException(HttpStatus.UNAUTHORIZED_401, "the token has been revoked");
            }
        }
    }
}
