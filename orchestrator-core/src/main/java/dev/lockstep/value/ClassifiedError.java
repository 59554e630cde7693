package dev.lockstep.value;

import java.io.IOException;

/**
 * The kind of an exception, and its message for users. This is the one place that classifies exceptions: a command, an
 * HTTP route or a loop calls {@link #of} and switches on the kind to choose its exit code, status or reaction.
 *
 * <p>A new sort of failure extends {@link ExpectedException}. If it needs a new {@link ErrorKind}, the compiler lists
 * the switches that must handle it.
 *
 * @param message not yet made printable; for {@link ErrorKind#INTERNAL}, the exception's class and message
 * @param exception the exception that decided the kind, without the wrappers around it
 */
public record ClassifiedError(ErrorKind kind, String message, Throwable exception) {
    /** A chain of causes can be circular. */
    private static final int MAX_CAUSES = 32;

    /** Classifies by the outermost known exception among the causes, since Guice, futures and streams wrap them. */
    public static ClassifiedError of(Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (cause instanceof ExpectedException expected) {
                return new ClassifiedError(expected.kind(), String.valueOf(expected.getMessage()), expected);
            }
            if (cause instanceof IOException io) {
                return new ClassifiedError(ErrorKind.IO, FileErrors.describe(io), io);
            }
        }
        return new ClassifiedError(ErrorKind.INTERNAL, failure.toString(), failure);
    }
}
