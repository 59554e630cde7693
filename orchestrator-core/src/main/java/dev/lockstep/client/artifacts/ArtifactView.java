package dev.lockstep.client.artifacts;

import dev.lockstep.files.FileEntry;
import dev.lockstep.files.Piece;

/**
 * A file or a folder among a task's artifacts.
 *
 * @param index the task's
 * @param name relative to its {@code LOCKSTEP_ARTIFACTS}
 */
public record ArtifactView(int index, String name, boolean folder, long bytes, boolean executable) {
    static ArtifactView of(int index, FileEntry entry) {
        return new ArtifactView(
                index, entry.name(), entry.isFolder(), entry.size(), entry.kind() == Piece.Kind.EXECUTABLE);
    }
}
