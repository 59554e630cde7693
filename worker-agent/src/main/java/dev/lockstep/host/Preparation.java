package dev.lockstep.host;

import dev.lockstep.workspace.ReadyPhase;

/** The result of preparing a phase. */
sealed interface Preparation {
    /** Its tasks can start. */
    record Ready(ReadyPhase phase) implements Preparation {}

    /** The job is at fault, so each of its tasks fails for this reason. */
    record Failed(String reason) implements Preparation {}
}
