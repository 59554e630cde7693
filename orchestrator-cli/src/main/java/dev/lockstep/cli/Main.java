package dev.lockstep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.job.RefusedException;
import dev.lockstep.spec.Durations;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;

/** The entry point of {@code lockstep}. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        System.exit(execute(Terminal.standard(), arguments));
    }

    /** The whole tree of commands, for completion scripts and the manual. */
    public static CommandLine allCommands() {
        return commandLine(Terminal.standard(), List.of());
    }

    /** Runs one command, and returns its exit code. */
    public static int execute(Terminal terminal, String... arguments) {
        try {
            int exitCode = commandLine(terminal, List.of(arguments)).execute(arguments);
            terminal.flush();
            return exitCode;
        } catch (RuntimeException e) {
            return Failures.report(e, terminal);
        }
    }

    private static CommandLine commandLine(Terminal terminal, List<String> arguments) {
        CommandLine commandLine = new CommandLine(new RootCommand(terminal));
        for (Class<?> subcommand : Subcommands.namedIn(arguments)) {
            commandLine.addSubcommand(subcommand);
        }
        return commandLine
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOverwrittenOptionsAllowed(true)
                .setUsageHelpWidth(100)
                .registerConverter(Duration.class, Main::duration)
                .setOut(new PrintWriter(System.out, true, UTF_8))
                .setErr(new PrintWriter(System.err, true, UTF_8))
                .setParameterExceptionHandler((ParameterException e, String[] given) -> Failures.report(e, terminal))
                .setExecutionExceptionHandler((e, failed, parsed) -> Failures.report(e, terminal));
    }

    private static Duration duration(String text) {
        try {
            return Durations.parse(text);
        } catch (RefusedException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }
}
