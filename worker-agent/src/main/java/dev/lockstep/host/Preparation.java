package dev.lockstep.host;

import dev.lockstep.artifacts.PhaseDownloads;
import dev.lockstep.workspace.ReadyPhase;

/** The result of preparing a phase. */
sealed interface Preparation {
    /** Its tasks can start. */
    record Ready(ReadyPhase phase, PhaseDownloads downloads) implements Preparation {
        boolean hasFiles() {
            return phase.hasFiles() || !downloads.isEmpty();
        }

        void delete() {
            phase.delete();
            downloads.discard();
        }
    }

    /** The job is at fault, so each of its tasks fails for this reason. */
    record Failed(String reason) implements Preparation {}
}
