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
                function=$(complete -p lockstep | sed 's/.*-F \\([^ ]*\\).*/\\1/')
                offer() {
                  COMP_WORDS=(lockstep "$@") COMP_CWORD=$# COMP_LINE="lockstep $*" COMPREPLY=()
                  "$function" 2>/dev/null
                  echo $(printf '%s\\n' "${COMPREPLY[@]}" | sort)
                }
                offer barr
                offer gate ''
                offer lock db --no
                offer completion z
                """).succeeds().lines();

        assertThat(offers).containsExactly("barrier", "close list open wait", "--no-wait", "zsh");
    }

    @Test
    void zshGetsAFunctionForEachCommand() {
        assertThat(sandbox.run("completion", "zsh").succeeds().out())
                .startsWith("#compdef lockstep\n")
                .contains("_lockstep_gate_wait() {", "'--timeout=[Give up waiting", "'*:::command:_normal'");
    }
}
