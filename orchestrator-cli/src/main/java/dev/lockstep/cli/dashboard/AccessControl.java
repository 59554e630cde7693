package dev.lockstep.cli.dashboard;

import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HandlerType;
import io.javalin.http.UnauthorizedResponse;
import org.jspecify.annotations.Nullable;

/** Decides who gets in, before any route is looked at. */
record AccessControl(Token token) {
    static final String HEALTH = "/healthz";

    /** Trusted types make the browser refuse to turn any text into markup, should a script of ours ever try. */
    private static final String CONTENT_POLICY =
            "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'none';"
                    + " frame-ancestors 'none'; require-trusted-types-for 'script'";

    private static final String BEARER = "Bearer ";

    void check(Context context) {
        context.header("Content-Security-Policy", CONTENT_POLICY)
                .header("X-Content-Type-Options", "nosniff")
                .header("Referrer-Policy", "same-origin")
                .header("Cache-Control", "no-store");
        if (context.path().equals(HEALTH)) {
            return;
        }
        boolean frontDoor = context.path().equals("/") && context.method().equals(HandlerType.GET);
        if (isFromAnotherOrigin(context, frontDoor)) {
            throw new ForbiddenResponse("requests from another origin are refused");
        }
        if (frontDoor && token.matches(context.queryParam("token"))) {
            context.header(
                    "Set-Cookie",
                    cookieName(context) + "=" + token.text() + "; Path=/; HttpOnly; SameSite=Strict"
                            + (context.req().isSecure() ? "; Secure" : ""));
        } else if (!token.matches(bearer(context)) && !token.matches(context.cookie(cookieName(context)))) {
            context.header("WWW-Authenticate", "Bearer");
            throw new UnauthorizedResponse("this needs the token: open the link that 'lockstep dashboard' printed,"
                    + " or send its token, or that of its --token-file, as 'Authorization: Bearer TOKEN'");
        }
    }

    /** A strict cookie is not enough: to a browser, every port of a host is the same site. A link may come from anywhere. */
    private static boolean isFromAnotherOrigin(Context context, boolean frontDoor) {
        String origin = context.header("Origin");
        String site = context.header("Sec-Fetch-Site");
        // The scheme is not compared, because a proxy in front may have added TLS.
        return (origin != null && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(context.host()))
                || (site != null && !frontDoor && !site.equals("same-origin") && !site.equals("none"));
    }

    private static @Nullable String bearer(Context context) {
        String header = context.header("Authorization");
        return header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? header.substring(BEARER.length()).strip()
                : null;
    }

    /** Cookies know no ports, and two dashboards on one host, or behind two tunnels, must not overwrite each other's. */
    private static String cookieName(Context context) {
        return "lockstep-" + context.req().getServerPort();
    }
}
