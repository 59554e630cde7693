package dev.lockstep.dashboard;

import dev.lockstep.value.RefusedException;
import org.eclipse.jetty.http.HttpStatus;

/** Refuses a request with a particular status. The message is sent to the client. */
final class HttpStatusException extends RefusedException {
    private static final long serialVersionUID = 1;

    private final int status;

    HttpStatusException(int status, String message) {
        super(message);
        this.status = status;
    }

    static HttpStatusException badRequest(String message) {
        return new HttpStatusException(HttpStatus.BAD_REQUEST_400, message);
    }

    static HttpStatusException notFound(String message) {
        return new HttpStatusException(HttpStatus.NOT_FOUND_404, message);
    }

    int status() {
        return status;
    }
}
