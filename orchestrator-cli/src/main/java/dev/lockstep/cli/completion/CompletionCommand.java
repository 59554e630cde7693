package dev.lockstep.cli.completion;

import dev.lockstep.cli.ExitCode;
import dev.lockstep.cli.Main;
import dev.lockstep.cli.Subcommand;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "completion",
        description = "Print a completion script for bash or zsh.",
        footer = {
            "",
            "In ~/.bashrc:                 source <(lockstep completion bash)",
            "In ~/.zshrc, after compinit:  source <(lockstep completion zsh)"
        })
public final class CompletionCommand extends Subcommand {
    /** In lower case, as they are typed and completed. */
    enum Shell {
        bash,
        zsh
    }

    @Parameters(paramLabel = "SHELL", description = "bash or zsh.")
    private Shell shell;

    @Override
    protected int execute() {
        CommandLine commands = Main.allCommands();
        terminal()
                .print(
                        switch (shell) {
                            case bash -> AutoComplete.bash("lockstep", commands);
                            case zsh -> ZshCompletion.script(commands.getCommandSpec());
                        });
        return ExitCode.SUCCESS;
    }
}
