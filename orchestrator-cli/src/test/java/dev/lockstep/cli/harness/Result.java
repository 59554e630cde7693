package dev.lockstep.cli.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.client.internal.Json;
import java.io.IOException;
import java.util.List;

/** How a command ended. */
public record Result(String command, int exitCode, String out, String err) {
    /** Asserts the exit code, and that no stack trace was printed. */
    public Result exits(int expected) {
        assertThat(exitCode).as("%s", this).isEqualTo(expected);
        assertThat(err).as("%s", this).doesNotContain("\tat dev.lockstep.");
        return this;
    }

    public Result succeeds() {
        return exits(0);
    }

    /** Asserts exit code 2, no result, and a message with each of these parts. */
    public Result isRefused(String... parts) {
        exits(2);
        assertThat(out).as("%s", this).isEmpty();
        assertThat(err).contains(parts);
        return this;
    }

    public List<String> lines() {
        return out.lines().toList();
    }

    public JsonNode json() {
        try {
            return Json.MAPPER.readTree(out);
        } catch (IOException e) {
            throw new AssertionError("not JSON: " + this, e);
        }
    }

    @Override
    public String toString() {
        return "$ " + command + "\nexit " + exitCode + "\n--- standard output\n" + out + "--- standard error\n" + err;
    }
}
