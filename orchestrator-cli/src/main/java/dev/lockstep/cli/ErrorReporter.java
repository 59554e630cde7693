package dev.lockstep.cli;

import com.google.common.base.Throwables;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Terminal;
import dev.lockstep.spec.syntax.InvalidJobFileException;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The one place where an exception becomes a message and an exit code. */
final class ErrorReporter {
    private ErrorReporter() {}

    static int report(Throwable failure, Terminal terminal) {
        if (failure instanceof Terminal.ClosedException) {
            return ExitCode.CLOSED_PIPE;
        }
        if (failure instanceof InvalidJobFileException invalid) {
            invalid.problems().forEach(problem -> terminal.note(problem.toString()));
            return ExitCode.REFUSED;
        }
        if (failure instanceof ParameterException usage) {
            return fail(terminal, describe(usage), ExitCode.REFUSED);
        }
        if (failure instanceof RefusedException) {
            return fail(terminal, failure.getMessage(), ExitCode.REFUSED);
        }
        if (failure instanceof UnreachableException
                || failure instanceof AccessDeniedException
                || failure instanceof FencedException) {
            return fail(terminal, failure.getMessage(), ExitCode.UNREACHABLE);
        }
        if (failure instanceof IOException io) {
            return fail(terminal, describe(io), ExitCode.REFUSED);
        }
        // Guice, futures and streams wrap what went wrong.
        if (failure.getCause() != null
                && Throwables.getCausalChain(failure).stream().anyMatch(ErrorReporter::isExpected)) {
            return report(failure.getCause(), terminal);
        }
        terminal.note("lockstep: internal error: " + Throwables.getStackTraceAsString(failure));
        return ExitCode.FAILED;
    }

    private static boolean isExpected(Throwable failure) {
        return failure instanceof RefusedException
                || failure instanceof UnreachableException
                || failure instanceof AccessDeniedException
                || failure instanceof IOException;
    }

    private static int fail(Terminal terminal, @Nullable String message, int exitCode) {
        terminal.note("lockstep: " + Text.printable(String.valueOf(message)));
        return exitCode;
    }

    private static String describe(ParameterException usage) {
        String command = usage.getCommandLine().getCommandSpec().qualifiedName();
        String message = usage.getMessage();
        if (usage instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String kind = usage.getCommandLine().getSubcommands().isEmpty() ? "unexpected argument" : "unknown command";
            message = (unmatched.isUnknownOption() ? "unknown option" : kind) + " '"
                    + unmatched.getUnmatched().get(0) + "'";
            if (!unmatched.getSuggestions().isEmpty()) {
                return message + "; did you mean '" + unmatched.getSuggestions().get(0) + "'?";
            }
        }
        return message + "; see '" + command + " --help'";
    }

    /** These exceptions name a file and leave the reason to their class. */
    private static String describe(IOException failure) {
        if (failure instanceof FileSystemException file && file.getReason() == null) {
            if (failure instanceof NoSuchFileException) {
                return file.getFile() + ": no such file or folder";
            }
            if (failure instanceof java.nio.file.AccessDeniedException) {
                return file.getFile() + ": permission denied";
            }
            return file.getFile()
                    + (failure instanceof FileAlreadyExistsException ? ": a file is in the way" : ": cannot be used");
        }
        return String.valueOf(failure.getMessage());
    }
}
