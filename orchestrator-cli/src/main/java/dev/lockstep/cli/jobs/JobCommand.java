package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Subcommand;
import picocli.CommandLine.Parameters;

/** A command whose first argument is a job. */
abstract class JobCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "JOB", description = "A job's id, or a name for its latest run.")
    String job;
}
