package dev.lockstep.host;

import dev.lockstep.agent.Host;
import dev.lockstep.job.AttemptId;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.Output;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.Secrets;
import dev.lockstep.workspace.TaskFault;
import dev.lockstep.workspace.TaskFiles;
import java.io.IOException;

/** Adds to a success what the attempt wrote to its output file. */
final class OutputCollector {
    OutputCollector(Machine.Parts machine, Scratch scratch, Host.Events events) {}

    Outcome collect(Outcome success, AttemptId id, TaskFiles files, Secrets secrets) throws IOException, TaskFault {
        byte[] written = secrets.mask(files.readOutput());
        return written.length == 0 ? success : success.withOutput(Output.of(written));
    }
}
