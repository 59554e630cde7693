package dev.lockstep.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.eclipse.jetty.http.HttpMethod;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouterTest {
    private final Route.Action status = call -> call.reply("status");
    private final Route.Action delete = call -> call.reply("deleted");
    private final Router router = new Router();

    @BeforeEach
    void addRoutes() {
        router.add(HttpMethod.GET, "/jobs/{job}", status);
        router.add(HttpMethod.DELETE, "/jobs/{job}", delete);
    }

    @ParameterizedTest
    @CsvSource({"/jobs/a, a", "/jobs/a/, a", "/jobs/a%2Fb%20%C3%BC, a/b ü", "/jobs/a+b, a+b"})
    void decodesAPathParameterAfterSplittingThePath(String path, String job) {
        assertThat(router.find("GET", path).pathParameters()).isEqualTo(Map.of("job", job));
    }

    @Test
    void choosesByMethodAndRunsNoGetActionForHead() {
        assertThat(router.find("GET", "/jobs/a").action()).isSameAs(status);
        assertThat(router.find("DELETE", "/jobs/a").action()).isSameAs(delete);
        assertThat(router.find("HEAD", "/jobs/a").action()).isNotIn(status, delete);
    }

    @ParameterizedTest
    @CsvSource({
        "GET, /jobs, 404",
        "GET, /jobs//, 404",
        "GET, /jobs/a/b, 404",
        "POST, /jobs/a, 405",
        "GET, /jobs/5%, 400"
    })
    void refusesWhatNoRouteTakes(String method, String path, int expected) {
        assertThatThrownBy(() -> router.find(method, path))
                .isInstanceOfSatisfying(
                        HttpStatusException.class,
                        refusal -> assertThat(refusal.status()).isEqualTo(expected));
    }
}
