package dev.lockstep.cli.completion;

import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;

/** {@code lockstep completion}. */
@Command(
        name = "completion",
        description = "Print a completion script for bash or zsh.",
        footer = {
            "",
            "In ~/.bashrc:                 source <(lockstep completion bash)",
            "In ~/.zshrc, after compinit:  source <(lockstep completion zsh)"
        })
public final class CompletionCommand extends Subcommand {
    enum Shell {
        BASH,
        ZSH
    }

    @Parameters(paramLabel = "SHELL", description = "bash or zsh.")
    private Shell shell;

    @Override
    protected int execute() {
        CommandSpec root = rootSpec();
        terminal()
                .print(
                        switch (shell) {
                            case BASH -> BashCompletion.script(root);
                            case ZSH -> ZshCompletion.script(root);
                        });
        return ExitCode.SUCCESS;
    }
}
