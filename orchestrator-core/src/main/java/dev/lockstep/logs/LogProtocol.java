package dev.lockstep.logs;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.RequestSignature;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP protocol for fetching logs from an agent. A request is JSON, with a signature by the cluster's key that is
 * valid for a few minutes. The response has one frame per fragment and ends with the cursor; without the cursor it
 * counts as truncated.
 */
public final class LogProtocol {
    public static final String PATH = "/logs";
    static final String SERVICE = "logs";
    public static final int REQUEST_BYTES = Limits.MIB;

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int END = 0;
    private static final int MORE = 1;
    private static final int LAST = 2;

    private LogProtocol() {}

    static byte[] encode(LogRequest request) throws IOException {
        return JSON.writeValueAsBytes(request);
    }

    public static boolean isSigned(ClusterKey key, byte[] request, @Nullable String signature, Instant now) {
        return RequestSignature.isValid(key, SERVICE, request, signature, now);
    }

    /** Answers a request whose signature has been checked. */
    public static void answer(Path agentFolder, byte[] json, OutputStream to) throws IOException {
        LogRequest request = JSON.readValue(json, LogRequest.class);
        DataOutputStream out = new DataOutputStream(to);
        try (LogStream fragments = FileLogStream.open(agentFolder, request)) {
            for (LogStream.Fragment next = fragments.next(); next != null; next = fragments.next()) {
                out.write(next.last() ? LAST : MORE);
                out.write(next.key().write(ByteBuffer.allocate(LogKey.BYTES)).array());
                writeBlock(out, next.bytes().array());
            }
            out.write(END);
            writeBlock(out, JSON.writeValueAsBytes(fragments.cursor()));
        }
    }

    private static void writeBlock(DataOutputStream out, byte[] block) throws IOException {
        out.writeInt(block.length);
        out.write(block);
    }

    /** Decodes a response as it arrives. */
    static final class Answer implements LogStream {
        private final DataInputStream in;
        private LogCursor cursor = LogCursor.START;

        Answer(InputStream in) {
            this.in = new DataInputStream(in);
        }

        @Override
        public @Nullable Fragment next() throws IOException {
            int kind = in.readUnsignedByte();
            if (kind == END) {
                cursor = JSON.readValue(read(in.readInt()), LogCursor.class);
                return null;
            }
            LogKey key = LogKey.read(ByteBuffer.wrap(read(LogKey.BYTES)));
            return new Fragment(key, Bytes.wrap(read(in.readInt())), kind == LAST);
        }

        private byte[] read(int length) throws IOException {
            if (length < 0 || length > REQUEST_BYTES) {
                throw new IOException("its answer is not a log");
            }
            byte[] bytes = new byte[length];
            in.readFully(bytes);
            return bytes;
        }

        @Override
        public LogCursor cursor() {
            return cursor;
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
