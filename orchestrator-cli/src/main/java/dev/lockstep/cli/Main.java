package dev.lockstep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.cli.common.RootCommand;
import dev.lockstep.cli.common.Startup;
import dev.lockstep.cli.common.Terminal;
import dev.lockstep.spec.syntax.Durations;
import dev.lockstep.value.RefusedException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.IExecutionExceptionHandler;
import picocli.CommandLine.IParameterExceptionHandler;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.TypeConversionException;

/** The entry point of {@code lockstep}. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        Startup.speedUp(List.of(arguments));
        System.exit(execute(Terminal.standard(), arguments));
    }

    /** The whole tree of commands, for checking the manual against it. */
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
            return ErrorReporter.report(e, terminal);
        }
    }

    private static CommandLine commandLine(Terminal terminal, List<String> arguments) {
        CommandLine commandLine = new CommandLine(new RootCommand(terminal));
        for (Class<?> subcommand : Subcommands.namedIn(arguments)) {
            commandLine.addSubcommand(subcommand);
        }
        ExceptionHandler handler = new ExceptionHandler(terminal);
        return commandLine
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOverwrittenOptionsAllowed(true)
                .setUsageHelpWidth(100)
                .registerConverter(Duration.class, new DurationConverter())
                .setOut(new PrintWriter(System.out, true, UTF_8))
                .setErr(new PrintWriter(System.err, true, UTF_8))
                .setParameterExceptionHandler(handler)
                .setExecutionExceptionHandler(handler);
    }

    // These two are classes, not lambdas, for start-up time. If a lambda implements an interface with a class-file
    // version as old as picocli's, JDK 17 leaves it out of the class-data archive and opens every jar to find it.
    private record ExceptionHandler(Terminal terminal)
            implements IParameterExceptionHandler, IExecutionExceptionHandler {
        @Override
        public int handleParseException(ParameterException failure, String[] given) {
            return ErrorReporter.report(failure, terminal);
        }

        @Override
        public int handleExecutionException(Exception failure, CommandLine failed, ParseResult parsed) {
            return ErrorReporter.report(failure, terminal);
        }
    }

    private static final class DurationConverter implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            try {
                return Durations.parse(text);
            } catch (RefusedException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }
}
