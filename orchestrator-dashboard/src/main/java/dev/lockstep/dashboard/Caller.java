package dev.lockstep.dashboard;

import dev.lockstep.store.Tokens;
import java.util.Locale;
import org.eclipse.jetty.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/**
 * Who has sent a request.
 *
 * @param token the text of a stored token, which may be revoked; null for the dashboard's own
 */
record Caller(String name, Tokens.Role role, @Nullable String token) {
    static final Caller OWN_TOKEN = new Caller(Tokens.DASHBOARD, Tokens.Role.ADMIN, null);

    void require(Tokens.Role needed, String what) {
        if (role.compareTo(needed) < 0) {
            throw new HttpStatusException(
                    HttpStatus.FORBIDDEN_403,
                    what + " needs the role " + nameOf(needed) + ", and token " + name + " has the role "
                            + nameOf(role));
        }
    }

    static String nameOf(Tokens.Role role) {
        return role.name().toLowerCase(Locale.ROOT);
    }

    /** It leaves out the token. */
    @Override
    public String toString() {
        return name;
    }
}
