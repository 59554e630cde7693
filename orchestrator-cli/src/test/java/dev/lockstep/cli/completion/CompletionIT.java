package dev.lockstep.cli.completion;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CompletionIT {
    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    @Test
    void bashCompletesCommandsOptionsAndValues() {
        List<String> offers = sandbox.shell("""
                source <(lockstep completion bash)
                offer() {
                  COMP_WORDS=(lockstep "$@") COMP_CWORD=$#
                  _lockstep
                  echo $(printf '%s\\n' "${COMPREPLY[@]}" | sort -u)
                }
                offer barr
                offer gate ''
                offer lock db --no
                offer completion z
                offer --zk gate.example jobs -o = j
                offer lock db -- unam
                offer submit nightly
                """).succeeds().lines();

        assertThat(offers).containsExactly("barrier", "close list open wait", "--no-wait", "zsh", "json", "uname", "");
    }

    @Test
    void zshGetsAFunctionForEachCommand() {
        assertThat(sandbox.run("completion", "zsh").succeeds().out())
                .startsWith("#compdef lockstep\n")
                .contains("_lockstep_gate_wait() {", "'--timeout=[Give up waiting", "_normal");
    }
}
