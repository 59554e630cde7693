package dev.lockstep.coordinator;

import dev.lockstep.value.ClassifiedError;
import dev.lockstep.value.ExpectedException;
import dev.lockstep.value.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns an exception about one job or schedule into the reason that its user sees. */
final class Causes {
    private static final Logger LOG = LoggerFactory.getLogger(Causes.class);
    private static final int MAX_CHARACTERS = 300;

    private Causes() {}

    /**
     * Returns the reason, and logs the exception if it is unexpected. A connection failure is rethrown, since the job
     * or schedule is not at fault.
     */
    static String of(String subject, RuntimeException exception) {
        ClassifiedError error = ClassifiedError.of(exception);
        return switch (error.kind()) {
            case UNREACHABLE, FENCED, ACCESS_DENIED -> throw (ExpectedException) error.exception();
            case DATA_DELETED -> "some of its stored data is missing";
            case REFUSED, NO_SUCH_JOB, FILES_UNAVAILABLE -> error.message();
            // The wrapper says which stored value is damaged; its cause is only the parser's message.
            case IO -> logged(subject, exception, String.valueOf(exception.getMessage()));
            case INTERNAL -> logged(subject, exception, error.message());
        };
    }

    private static String logged(String subject, RuntimeException exception, String message) {
        LOG.error("cannot handle {}", Text.printable(subject), exception);
        return Text.abbreviate(message, MAX_CHARACTERS);
    }
}
