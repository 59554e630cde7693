package dev.lockstep.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Goes through the common commands once, in the current folder, so that bin/lockstep can record which classes they
 * load. A class that is missed here still works, and is only slower to load.
 */
final class Rehearsal {
    private static final String JOB = """
            name: rehearsal
            params: {WORD: one}
            phases:
              - name: list
                run: echo "$WORD" >> "$LOCKSTEP_OUTPUT"; echo 50% >> "$LOCKSTEP_PROGRESS"
              - name: each
                items_from: list
                inputs: [list]
                timeout: 1m
                run: [echo, said]
            """;
    private static final List<String> COMMANDS = List.of(
            "run job.yaml",
            "validate job.yaml",
            "status rehearsal",
            "status rehearsal -o json",
            "jobs",
            "wait rehearsal",
            "tasks rehearsal",
            "output rehearsal",
            "logs rehearsal");

    private Rehearsal() {}

    public static void main(String[] arguments) throws IOException {
        Files.writeString(Path.of("job.yaml"), JOB);
        for (String command : COMMANDS) {
            int exitCode = Main.execute(Terminal.standard(), (command + " --data-dir data --key-file key").split(" "));
            if (exitCode != ExitCode.SUCCESS) {
                System.exit(exitCode);
            }
        }
        System.exit(ExitCode.SUCCESS);
    }
}
