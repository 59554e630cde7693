package dev.lockstep.workspace;

import java.io.IOException;
import java.nio.file.Path;

/** Writes files into a folder that exists. */
public interface FolderFiller {
    void fill(Path folder) throws IOException;
}
