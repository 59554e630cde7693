package dev.lockstep.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;

class ClassifiedErrorTest {
    @Test
    void theOutermostKnownCauseDecides() {
        RefusedException refusal = new RefusedException("cannot use it", new IOException("inner"));

        assertThat(ClassifiedError.of(new CompletionException(refusal)))
                .isEqualTo(new ClassifiedError(ErrorKind.REFUSED, "cannot use it", refusal));
    }

    @Test
    void aFileErrorGivesTheFileAndTheReason() {
        IOException denied = new AccessDeniedException("/data/list");

        assertThat(ClassifiedError.of(new UncheckedIOException(denied)))
                .isEqualTo(new ClassifiedError(ErrorKind.IO, "/data/list: permission denied", denied));
    }

    @Test
    void anythingElseIsABugEvenWithCircularCauses() {
        RuntimeException bug = new IllegalStateException("bug");
        bug.initCause(new RuntimeException(bug));

        assertThat(ClassifiedError.of(bug))
                .isEqualTo(new ClassifiedError(ErrorKind.INTERNAL, "java.lang.IllegalStateException: bug", bug));
    }
}
