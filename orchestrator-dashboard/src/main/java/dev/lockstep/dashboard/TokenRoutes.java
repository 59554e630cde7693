package dev.lockstep.dashboard;

import dev.lockstep.dashboard.Route.Parameter;
import dev.lockstep.dashboard.Route.Reply;
import dev.lockstep.store.Tokens;
import java.io.IOException;
import java.util.List;

/** The routes by which an admin makes, lists and revokes tokens. */
record TokenRoutes(Backend backend) {
    private static final Parameter ROLE = new Parameter("role", Tokens.Role.class, "What the token allows.");

    record NewToken(String name, Tokens.Role role, String token) {}

    List<Route> routes() {
        Tokens tokens = new Tokens(backend.tree());
        return List.of(
                Route.get(
                                "listTokens",
                                "/tokens",
                                "Tokens, by name",
                                Reply.json(Tokens.TokenInfo[].class),
                                call -> call.reply(tokens.list()))
                        .needing(Tokens.Role.ADMIN),
                Route.post(
                        "createToken",
                        "/tokens/{name}",
                        "Make a token, which is shown only now",
                        new Reply(201, Call.JSON, NewToken.class),
                        call -> create(call, tokens),
                        ROLE),
                Route.post(
                                "revokeToken",
                                "/tokens/{name}",
                                "Revoke a token",
                                Reply.json(SteeringRoutes.Removed.class),
                                call -> revoke(call, tokens))
                        .asDelete());
    }

    private static void create(Call call, Tokens tokens) throws IOException {
        call.query().required(ROLE);
        Tokens.Role role =
                call.query().choices(ROLE, List.of(Tokens.Role.values())).get(0);
        call.reply(new NewToken(
                call.name(),
                role,
                tokens.create(call.name(), role, call.caller().name())));
    }

    private static void revoke(Call call, Tokens tokens) throws IOException {
        call.reply(ClusterRoutes.change(
                call,
                name -> {
                    tokens.revoke(name);
                    return new SteeringRoutes.Removed(name);
                },
                () -> tokens.list().stream().map(Tokens.TokenInfo::name)));
    }
}
