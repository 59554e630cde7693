package dev.lockstep.logs;

import dev.lockstep.value.Bytes;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One worker's answer to a {@link LogRequest}: its logs in the order of their keys, read as they are consumed. */
interface LogStream extends AutoCloseable {
    /** A {@link LogChunk}, without the names of its phase and worker. */
    record Fragment(LogKey key, Bytes bytes, boolean last) {}

    /** Null at the end. */
    @Nullable
    Fragment next() throws IOException;

    /** The cursor for the next request. It is valid once {@link #next} has returned null. */
    LogCursor cursor();

    @Override
    void close() throws IOException;

    /** No fragments: the job has printed nothing there, or the worker could not be asked. */
    record Empty(@Nullable IOException failure) implements LogStream {
        @Override
        public @Nullable Fragment next() throws IOException {
            if (failure != null) {
                throw failure;
            }
            return null;
        }

        @Override
        public LogCursor cursor() {
            return LogCursor.START;
        }

        @Override
        public void close() {}
    }
}
