package dev.lockstep.coordinator;

import dev.lockstep.store.DeletedException;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.UncheckedIOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the faults of one job or schedule from those of the connection. */
final class Causes {
    private static final Logger LOG = LoggerFactory.getLogger(Causes.class);
    private static final int CHARACTERS = 300;

    private Causes() {}

    /** Logs the exception and returns it in words; or throws it on, if it says nothing about its subject. */
    static String of(String subject, RuntimeException exception) {
        if (exception instanceof UnreachableException
                || exception instanceof FencedException
                || exception instanceof AccessDeniedException) {
            throw exception;
        }
        if (exception instanceof DeletedException) {
            return "some of its stored data is missing";
        }
        if (exception instanceof RefusedException) {
            return String.valueOf(exception.getMessage());
        }
        LOG.error("cannot handle {}", Text.printable(subject), exception);
        return Text.abbreviate(
                exception instanceof UncheckedIOException
                        ? String.valueOf(exception.getMessage())
                        : exception.toString(),
                CHARACTERS);
    }
}
